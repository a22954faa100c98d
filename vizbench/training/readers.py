"""A trained network that answers its task's question about any pictures."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from vizbench.core.errors import VizbenchError
from vizbench.core.labels import Label
from vizbench.core.pictures import as_pixels
from vizbench.store import png
from vizbench.store.run import Run
from vizbench.training.feed import Feed
from vizbench.training.loop import predict
from vizbench.training.networks import Network


class Reader(nn.Module):
    """Calling it gives the logits of normalized images, as the timm model `module` does."""

    def __init__(self, run: Run, seen: Callable[[list[bytes]], list[bytes]]) -> None:
        """`seen` gives PNGs as the eyes that the network was trained with get them."""
        super().__init__()
        self._seen = seen
        self.run, self._network = run, Network.load(run.path)
        self.module = self._network.module
        self.eval()

    def forward(self, images: Tensor) -> Tensor:
        return self.module(images).flatten(1)

    def predict(self, pictures: Iterable[Any]) -> list[Label]:
        """The answer for each Pillow image, array or figure."""
        channels, height, width = self._network.input_size
        pngs = []
        for picture in pictures:
            pixels = as_pixels(picture, (width, height))
            if channels == 1 and pixels.ndim == 3:
                if (pixels != pixels[..., :1]).any():
                    raise VizbenchError("This model takes grey pictures. Convert them to mode L.")
                pixels = pixels[..., 0]
            pngs.append(png.encode(pixels))
        if not pngs:
            return []
        device: torch.device = next(self.parameters()).device
        logits = predict(self.module, Feed(self._seen(pngs), self._network, device))
        return self._network.answers.predictions(logits).tolist()
