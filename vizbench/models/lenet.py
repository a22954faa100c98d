"""LeNet-5 (LeCun et al., 1998) with ReLU and max pooling, sized for larger pictures."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from timm.models import build_model_with_cfg, generate_default_cfgs, register_model
from torch import Tensor, nn

default_cfgs = generate_default_cfgs({"vizbench_lenet.untrained": {"fixed_input_size": True}})


class LeNet(nn.Module):
    def __init__(
        self,
        in_chans: int = 3,
        num_classes: int = 1000,
        img_size: int | Sequence[int] = 256,
        widths: Sequence[int] = (6, 16),
        hidden: Sequence[int] = (120, 84),
    ) -> None:
        super().__init__()
        self.num_classes, self.num_features = num_classes, widths[-1]
        height, width = (img_size, img_size) if isinstance(img_size, int) else img_size
        self.features, self.head = nn.Sequential(), nn.Sequential(nn.Flatten())
        for inputs, outputs in pairwise([in_chans, *widths]):
            pool = nn.MaxPool2d(2, ceil_mode=True)
            self.features += nn.Sequential(nn.Conv2d(inputs, outputs, 5), pool, nn.ReLU())
            height, width = (height - 3) // 2, (width - 3) // 2
        if num_classes:
            for inputs, outputs in pairwise([widths[-1] * height * width, *hidden]):
                self.head += nn.Sequential(nn.Linear(inputs, outputs), nn.ReLU())
            self.head.append(nn.Linear(hidden[-1], num_classes))

    def forward_features(self, images: Tensor) -> Tensor:
        return self.features(images)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.forward_features(images))


@register_model
def vizbench_lenet(pretrained: bool = False, **arguments: Any) -> LeNet:
    return build_model_with_cfg(LeNet, "vizbench_lenet", pretrained, **arguments)
