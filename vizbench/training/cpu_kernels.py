"""Equal results by quicker routes, where torch's CPU kernels are slow. Weights keep their names."""

import torch
from torch import Tensor, nn

from vizbench.models.small_cnn import MID_TONES, TONE_GAIN, Patches
from vizbench.training.pixel_kernels import patch_cutter

SMALLEST_SLOW_PATCH = 16


class PatchProduct(nn.Conv2d):
    """A convolution over patches that do not overlap, as the one matrix product that it is."""

    def forward(self, images: Tensor) -> Tensor:
        side = self.kernel_size[0]
        count, channels, height, width = images.shape
        if height % side or width % side:
            return super().forward(images)
        rows = images.permute(0, 2, 3, 1).reshape(count, -1, side, width // side, side * channels)
        weight = self.weight.permute(0, 2, 3, 1).flatten(1)
        patches = rows.transpose(2, 3).flatten(3)
        return nn.functional.linear(patches, weight, self.bias).permute(0, 3, 1, 2)


class CutPatches(Patches):
    """Pixels and tones side by side, so that one 1 × 1 convolution weighs both."""

    def forward(self, images: Tensor) -> Tensor:
        count, channels, height, width = images.shape
        side, bits = self.patch, torch.int16 if images.dtype == torch.bfloat16 else torch.int32
        if height % side or width % side:
            return super().forward(images)
        weight = torch.cat(
            [self.pixels.weight.permute(0, 2, 3, 1).flatten(1), self.tones.weight], 1
        )
        bands = images.permute(0, 2, 3, 1).contiguous().view(-1, side, width * channels)
        patches = images.new_empty(len(bands), width // side, weight.shape[1])
        cut = patch_cutter(side, channels, MID_TONES, TONE_GAIN)
        cut(bands.view(bits).numpy(), patches.view(bits).numpy())
        inputs = patches.unflatten(0, (count, -1)).permute(0, 3, 1, 2)
        return nn.functional.conv2d(inputs, weight[..., None, None], self.pixels.bias).relu_()


def use_quick_kernels(module: nn.Module, bfloat16: bool) -> None:
    for layer in module.modules():
        if type(layer) is nn.Conv2d and _cuts_large_patches(layer):
            layer.__class__ = PatchProduct
        if type(layer) is Patches:
            layer.__class__ = CutPatches
        if bfloat16 and hasattr(layer, "fused_attn"):
            layer.fused_attn = False  # type: ignore[assignment]  # its backward pass is ten times slower


def _cuts_large_patches(layer: nn.Conv2d) -> bool:
    side = layer.kernel_size[0]
    plain = (layer.padding, layer.dilation, layer.groups) == ((0, 0), (1, 1), 1)
    return (
        plain and side >= SMALLEST_SLOW_PATCH and layer.kernel_size == layer.stride == (side, side)
    )
