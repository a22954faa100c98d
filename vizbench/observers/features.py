"""What a glance takes in: a pretrained network's early stages, summed up in a few ways."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from vizbench.core.errors import VizbenchError
from vizbench.core.pixels import Pixels
from vizbench.core.streams import stream
from vizbench.models.pooling import pooled
from vizbench.training.devices import choose_hardware, free_device, memory_format, tuned_process

SIDE = 128
"""The backbone gets as many pixels as a square of this side has."""
COARSEST_STRIDE = 8
"""Later stages describe objects, and agreed less with people about charts."""
REGIONS, THUMBNAIL = 4, 8
MEAN_WEIGHT, PEAK_WEIGHT, PLACE_WEIGHT = 8, 1 / 16, 1 / 32
"""These bring the variance of each kind of summary near that of the regions' means."""
ZOOM, SHIFT = 0.04, 0.0135
"""Each picture is zoomed and shifted by up to these shares, so that pixels are no ruler."""
FAINTEST_CONTRAST = 0.015
PIXEL_NOISE = 0.017
PICTURES_FOR_BACKGROUND = 16
BATCH = {"cpu": 4, "cuda": 64}


@lru_cache(maxsize=1)
def _backbone(name: str, weights: Path) -> Any:
    try:
        whole = timm.create_model(name, features_only=True).feature_info.reduction()
    except RuntimeError as error:
        raise VizbenchError(f"{name} cannot be the backbone: {error}") from None
    stages = [at for at, stride in enumerate(whole) if stride <= max(COARSEST_STRIDE, whole[0])]
    fixed_size = {"dynamic_img_size": True, "dynamic_img_pad": True}
    return timm.create_model(
        name,
        pretrained=True,
        pretrained_cfg_overlay={"file": str(weights)},
        features_only=True,
        out_indices=stages,
        **(fixed_size if timm.get_pretrained_cfg(name).fixed_input_size else {}),
    ).eval()


@dataclass(frozen=True)
class Eye:
    backbone: Any
    device: torch.device

    @classmethod
    @contextmanager
    def opened(cls, name: str, weights: Path, device: str) -> Iterator[Self]:
        with free_device(device) as free:
            hardware = choose_hardware(free, 1)
            with tuned_process(hardware):
                target = torch.device(hardware.device)
                backbone = _backbone(name, weights).to(target, memory_format=memory_format(target))
                yield cls(backbone, target)

    def features(
        self, groups: Sequence[Sequence[Pixels]], cells: int | None, pool: Executor
    ) -> list[list[NDArray]]:
        """Each group's cues, as pictures × features; or one, as pictures × cells × features.

        The first group shows which colour the background has.
        """
        background, step = self._background(groups[0]), BATCH.get(self.device.type, 16)

        @torch.no_grad()
        def batch(group: int, start: int) -> list[Tensor]:
            # Every technique gets the same zooms, shifts and noise, so only the drawing differs.
            pictures = groups[group][start : start + step]
            rngs = [stream("glance", group, start + at) for at in range(len(pictures))]
            return [cue.cpu() for cue in self._cues(self._seen(pictures, background, rngs), cells)]

        # Each thread on a GPU would choose its kernels anew, which takes longer than the work.
        spread: Any = pool.map if self.device.type == "cpu" else map
        found = [spread(partial(batch, at), range(0, len(g), step)) for at, g in enumerate(groups)]
        return [[torch.cat(cue).numpy() for cue in zip(*group, strict=True)] for group in found]

    def _background(self, pictures: Sequence[Pixels]) -> Tensor:
        """The commonest colour along the pictures' borders."""
        sample = pictures[:PICTURES_FOR_BACKGROUND]
        rims = np.concatenate([rim for p in sample for rim in (p[0], p[-1], p[:, 0], p[:, -1])])
        colours, counts = np.unique(rims, axis=0, return_counts=True)
        return torch.tensor(colours[counts.argmax()], device=self.device).float()[:, None, None]

    def _seen(
        self, pictures: Sequence[Pixels], background: Tensor, rngs: Sequence[np.random.Generator]
    ) -> Tensor:
        """Marks count by their contrast, as if on white paper, and the faintest not at all."""
        pixels = torch.from_numpy(np.stack(list(pictures))).to(self.device).permute(0, 3, 1, 2)
        contrast = (pixels.contiguous() - background) / (255 if background.mean() > 127 else -255)
        contrast *= contrast.abs().amax(1, keepdim=True) > FAINTEST_CONTRAST
        height, width = pixels.shape[2:]
        size = [max(round(n * SIDE / (height * width) ** 0.5), 32) for n in (height, width)]
        small = functional.interpolate(contrast, size, mode="bilinear", antialias=True)
        jitters = np.array([rng.uniform(-1, 1, 3) for rng in rngs])
        moves = np.zeros((len(pictures), 2, 3), np.float32)
        # Zooming only outwards, further than the shift, keeps the border in view.
        moves[:, 0, 0] = moves[:, 1, 1] = 1 + 2 * SHIFT + ZOOM * (1 + jitters[:, 0])
        moves[:, :, 2] = 2 * SHIFT * jitters[:, 1:]
        grid = functional.affine_grid(torch.from_numpy(moves).to(small), [*small.shape], False)
        moved = functional.grid_sample(small, grid, align_corners=False)
        noise = np.stack([rng.random(moved.shape[1:], np.float32) for rng in rngs])
        return 1 + moved + PIXEL_NOISE * (2 * torch.from_numpy(noise).to(moved) - 1)

    def _cues(self, images: Tensor, cells: int | None) -> list[Tensor]:
        config = self.backbone.pretrained_cfg
        mean, std = (images.new_tensor(config[key])[:, None, None] for key in ("mean", "std"))
        images = ((images - mean) / std).contiguous(memory_format=memory_format(self.device))
        stages = self.backbone(images)
        if getattr(self.backbone, "output_fmt", "NCHW") == "NHWC":
            stages = [stage.permute(0, 3, 1, 2) for stage in stages]
        if cells:
            blocks = [_cells(maps, cells) for maps in (*stages, images)]
            return [torch.cat([block / block.shape[2] ** 0.5 for block in blocks], 2)]
        regions = [pooled(maps, REGIONS) for maps in stages]
        layout = _joined([*regions, pooled(images, THUMBNAIL)])
        means = _joined([maps.mean((2, 3)) for maps in regions], MEAN_WEIGHT)
        peaks, places = zip(*map(_peaks, stages[-2:]), strict=True)
        return [
            layout,
            torch.cat([layout, _joined(places, PLACE_WEIGHT)], 1),
            torch.cat([means, _joined(peaks, PEAK_WEIGHT)], 1),
            _between_halves(stages[0]),
        ]


def _joined(blocks: Sequence[Tensor], weight: float = 1) -> Tensor:
    """A block counts the same however many features it has."""
    return torch.cat([b.flatten(1) * (weight / b[0].numel()) ** 0.5 for b in blocks], 1)


def _peaks(maps: Tensor) -> tuple[Tensor, Tensor]:
    """How strong each feature is where it is strongest, and that times where this is."""
    flat = maps.flatten(2).transpose(1, 2)
    peaks, sharp = flat.amax(1), flat.square().square().square()
    axes = (torch.linspace(-1, 1, length).to(maps) for length in maps.shape[2:])
    places = torch.stack(torch.meshgrid(*axes, indexing="ij")).flatten(1) @ sharp
    return peaks, places * (peaks / (sharp.sum(1) + 1e-12))[:, None]


def _between_halves(maps: Tensor) -> Tensor:
    """How far each feature's peaks differ between left and right, and between top and bottom.

    No weighted sum of features can tell whether two marks look alike.
    """
    smooth = functional.avg_pool2d(maps, 3, 1, 1)
    quarters = functional.max_pool2d(smooth, [-(-n // 2) for n in maps.shape[2:]], ceil_mode=True)
    return _joined([quarters.amax(axis).diff().abs().sqrt() for axis in (2, 3)])


def _cells(maps: Tensor, side: int) -> Tensor:
    """The features where each cell of the picture lies on average, after the zoom."""
    centres = ((torch.arange(2 * side).to(maps) + 0.5) / side - 1) / (1 + 2 * SHIFT + ZOOM)
    grid = torch.stack(torch.meshgrid(centres, centres, indexing="xy"), 2)
    coarse = pooled(maps, 4 * side) if maps.shape[2] > 4 * side else maps
    samples = functional.grid_sample(
        coarse, grid.expand(len(maps), -1, -1, -1), align_corners=False
    )
    return functional.avg_pool2d(samples, 2).flatten(2).transpose(1, 2)
