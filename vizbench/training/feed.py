"""A split's pictures as batches on the device."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vizbench.core.pixels import as_rgb
from vizbench.store import png
from vizbench.training.devices import memory_format
from vizbench.training.networks import Network
from vizbench.training.pixel_kernels import scale_rows

RESIDENT_SHARE_OF_FREE_MEMORY = 0.4
UPLOAD_ROWS = 1024
DECODING_THREADS = 8
FIXED_PART_BATCH = {"cpu": 16, "cuda": 256}


class Feed:
    """On a CPU the pictures stay PNG, a thirtieth of their size, and are decoded for each batch.

    A GPU gets them all once if they fit, and otherwise a batch ahead of its need.
    """

    def __init__(self, pngs: Sequence[bytes], network: Network, device: torch.device) -> None:
        self.pngs, self.device = list(pngs), device
        channels, height, width = network.input_size
        self.shape = (height, width, channels)
        mean, std = np.array(network.mean), np.array(network.std)
        self.scale, self.shift = (1 / (255 * std)).astype("f4"), (-mean / std).astype("f4")
        self.resident = self._uploaded()

    def __len__(self) -> int:
        return len(self.pngs)

    def _uploaded(self) -> Tensor | None:
        if self.device.type != "cuda":
            return None
        room = RESIDENT_SHARE_OF_FREE_MEMORY * torch.cuda.mem_get_info(self.device)[0]
        return self.upload() if len(self) * np.prod(self.shape) < room else None

    def upload(self) -> Tensor:
        resident = torch.empty((len(self), *self.shape), dtype=torch.uint8, device=self.device)
        chunks = in_batches(np.arange(len(self)), UPLOAD_ROWS)
        for rows, pixels in zip(chunks, self.decoded_ahead(chunks), strict=True):
            resident[rows[0] : rows[-1] + 1] = pixels
        return resident

    def batches(self, batches: Sequence[NDArray], bfloat16: bool = False) -> Iterator[Tensor]:
        """Normalized images for each array of row numbers; on a CPU, in bfloat16 if asked."""
        if self.resident is not None:
            return self.normalized(self.resident[rows] for rows in on_device(batches, self.device))
        if self.device.type != "cpu":
            return self.normalized(self.decoded_ahead(batches))
        return (self._cpu_batch(rows, bfloat16) for rows in batches)

    def _cpu_batch(self, rows: NDArray, bfloat16: bool) -> Tensor:
        batch = np.empty((len(rows), *self.shape), np.int16 if bfloat16 else np.int32)
        scale, shift = np.tile(self.scale, self.shape[1]), np.tile(self.shift, self.shape[1])
        for image, row in zip(batch.reshape(len(rows), self.shape[0], -1), rows, strict=True):
            scale_rows(self._pixels(row).reshape(image.shape), scale, shift, image)
        dtype = torch.bfloat16 if bfloat16 else torch.float32
        return torch.from_numpy(batch).view(dtype).permute(0, 3, 1, 2)

    def _pixels(self, row: int) -> NDArray[np.uint8]:
        pixels = png.decode(self.pngs[row])
        return as_rgb(pixels) if self.shape[2] == 3 else pixels[..., None]

    def decoded_ahead(self, batches: Sequence[NDArray]) -> Iterator[Tensor]:
        def decode(rows: NDArray) -> Tensor:
            pixels = torch.from_numpy(np.stack([self._pixels(row) for row in rows]))
            return pixels.pin_memory() if self.device.type == "cuda" else pixels

        with ThreadPoolExecutor(DECODING_THREADS) as pool:
            waiting = [pool.submit(decode, rows) for rows in batches[:DECODING_THREADS]]
            for following in range(DECODING_THREADS, DECODING_THREADS + len(batches)):
                waiting += [
                    pool.submit(decode, rows) for rows in batches[following : following + 1]
                ]
                yield (
                    waiting.pop(0).result().to(self.device, non_blocking=self.device.type == "cuda")
                )

    def normalized(self, batches: Iterator[Tensor]) -> Iterator[Tensor]:
        scale, shift = (torch.from_numpy(v).to(self.device) for v in (self.scale, self.shift))
        for pixels in batches:
            images = torch.addcmul(shift, pixels.float(), scale).permute(0, 3, 1, 2)
            yield images.contiguous(memory_format=memory_format(self.device))


class FixedPartFeed(Feed):
    """What a network's fixed part makes of the pictures. It is computed once, and kept as PNG."""

    def __init__(self, pictures: Feed, fixed: nn.Module) -> None:
        self.pngs, self.device = [], pictures.device
        size = FIXED_PART_BATCH.get(self.device.type, FIXED_PART_BATCH["cpu"])
        for images in pictures.batches(in_batches(np.arange(len(pictures)), size)):
            made = fixed(images).cpu().numpy()
            self.pngs += [png.encode(maps.reshape(-1, maps.shape[2])) for maps in made]
        self.shape = made.shape[1:]
        self.resident = self._uploaded()

    def _cpu_batch(self, rows: NDArray, bfloat16: bool) -> Tensor:
        return torch.from_numpy(np.stack([self._pixels(row) for row in rows]))

    def _pixels(self, row: int) -> NDArray[np.uint8]:
        return png.decode(self.pngs[row]).reshape(self.shape)

    def normalized(self, batches: Iterator[Tensor]) -> Iterator[Tensor]:
        return batches


def training_feed(
    pngs: Sequence[bytes], network: Network, device: torch.device, held_out: bool
) -> Feed:
    """What the network's `trained_part` takes, for pictures to learn from or held-out ones."""
    feed = Feed(pngs, network, device)
    if not network.has_fixed_part:
        return feed
    return FixedPartFeed(feed, network.module.get_submodule("fixed").to(device).train(not held_out))


def in_batches(rows: NDArray, size: int) -> list[NDArray]:
    """Batches of nearly equal length, since batch norm refuses a last one of a single row."""
    return np.array_split(rows, -(-len(rows) // size))


def on_device(batches: Sequence[NDArray], device: torch.device) -> tuple[Tensor, ...]:
    """All in one transfer, since each transfer waits for the device."""
    return torch.from_numpy(np.concatenate(batches)).to(device).split([len(b) for b in batches])
