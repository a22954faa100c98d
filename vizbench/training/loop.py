"""Gradient steps and predictions."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vizbench.store.run import Hardware, Recipe
from vizbench.training.cpu_kernels import use_quick_kernels
from vizbench.training.devices import memory_format
from vizbench.training.feed import Feed, in_batches, on_device
from vizbench.training.networks import Network
from vizbench.training.optimizers import WindDown, build_optimizer, rate_share
from vizbench.training.replay import Replay, never_waits

PREDICTION_BATCH = {"cpu": 32, "cuda": 256}


class Learner:
    def __init__(
        self,
        network: Network,
        recipe: Recipe,
        hardware: Hardware,
        labels: NDArray,
        ordinal: bool,
        practice_labels: NDArray | None = None,
    ) -> None:
        """Rows that are numbered beyond the training split's `labels` are practice rows."""
        self.recipe, self.device = recipe, torch.device(hardware.device)
        self.mixed = hardware.precision == "bfloat16"
        to_device(network, self.device, self.mixed)
        self.module = network.trained_part
        self.optimizer = build_optimizer(self.module, recipe, self.mixed)
        self.wind_down: WindDown | None = None
        whole_batches = recipe.micro_batch == recipe.batch_size
        self.replayed = self.device.type == "cuda" and network.is_built_in and whole_batches
        self.replays: dict[int, Replay] = {}
        every_label = labels if practice_labels is None else np.append(labels, practice_labels)
        self.classes = network.answers.classes(every_label)
        self.targets = network.answers.targets(labels, ordinal).to(self.device)
        self.total_steps = recipe.epochs * -(-len(labels) // recipe.batch_size)

    def learn(self, feed: Feed, batches: Sequence[NDArray], first_step: int) -> Iterator[None]:
        """Yield after each batch's optimizer step. Nothing in the loop waits for the device."""
        self.module.train()
        parts = [in_batches(rows, self.recipe.micro_batch) for rows in batches]
        flat = [part for batch in parts for part in batch]
        images = feed.batches(flat, self.mixed)
        classes = iter(on_device([self.classes[part] for part in flat], self.device))
        for step, (rows, batch) in enumerate(zip(batches, parts, strict=True), first_step):
            for _ in batch:
                self.accumulate(next(images), next(classes), len(rows))
            self.update(step)
            yield

    def recalibrate(self, feed: Feed, batches: Sequence[NDArray]) -> None:
        """Measure batch norm's statistics afresh.

        Its running ones lag behind the weights, which makes validation scores jump about.
        """
        parts = [part for rows in batches for part in in_batches(rows, self.recipe.micro_batch)]
        with self._precision():
            torch.optim.swa_utils.update_bn(feed.batches(parts, self.mixed), self.module)

    def _precision(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, self.mixed, cache_enabled=False)

    def accumulate(self, images: Tensor, classes: Tensor, batch_size: int) -> None:
        backward, batch = partial(self._backward, batch_size=batch_size), (images, classes)
        if self.replayed and batch_size not in self.replays:
            self.replayed = never_waits(backward, self.module, batch)
            if self.replayed:
                self.replays[batch_size] = Replay(backward, self.module, batch)
        self.replays.get(batch_size, backward)(*batch)

    def _backward(self, images: Tensor, classes: Tensor, batch_size: int) -> None:
        with self._precision():
            logits = self.module(images).flatten(1)
        loss = nn.functional.cross_entropy(logits.float(), self.targets[classes], reduction="sum")
        (loss / batch_size).backward()

    def update(self, step: int) -> None:
        share = rate_share(self.recipe, step, self.total_steps, self.wind_down)
        rate = self.recipe.learning_rate * share
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["rate_share"]
        self.optimizer.step()
        self.optimizer.zero_grad()


def to_device(network: Network, device: torch.device, bfloat16: bool = False) -> nn.Module:
    if device.type == "cpu":
        use_quick_kernels(network.module, bfloat16)
    return network.module.to(device, memory_format=memory_format(device))  # type: ignore[call-overload]


@torch.no_grad()
def predict(module: nn.Module, feed: Feed, limit: int | None = None) -> Tensor:
    """Logits in float32 whatever trained them, as anyone who loads the weights gets them."""
    module.eval()
    batches = in_batches(np.arange(len(feed))[:limit], PREDICTION_BATCH.get(feed.device.type, 32))
    with torch.backends.cudnn.flags(enabled=True, benchmark=False, allow_tf32=False):
        return torch.cat([module(images).flatten(1) for images in feed.batches(batches)]).cpu()
