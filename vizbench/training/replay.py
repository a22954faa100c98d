"""Gradients from a CUDA graph. At our batch sizes a GPU otherwise waits on kernel launches."""

import warnings
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

WARM_UP_STEPS = 3
Backward = Callable[[Tensor, Tensor], None]
"""Adds the gradients for a batch of images and their classes to the weights'."""


class Replay:
    """`backward`, recorded for batches of one shape."""

    def __init__(self, backward: Backward, module: nn.Module, batch: Sequence[Tensor]) -> None:
        self.batch = [part.clone() for part in batch]
        self.graph = torch.cuda.CUDAGraph()
        # torch's own stream for this stays on whichever GPU the process used first.
        stream = torch.cuda.Stream(batch[0].device)
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_STEPS):
                backward(*self.batch)
        torch.cuda.current_stream().wait_stream(stream)
        module.zero_grad()
        # Only this thread is bound by the recording, so others may go on decoding pictures.
        with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
            backward(*self.batch)
        self.gradients = [(weights, weights.grad) for weights in module.parameters()]

    def __call__(self, *batch: Tensor) -> None:
        for recorded, part in zip(self.batch, batch, strict=True):
            recorded.copy_(part)
        self.graph.replay()
        for weights, gradient in self.gradients:
            weights.grad = gradient


def never_waits(backward: Backward, module: nn.Module, batch: Sequence[Tensor]) -> bool:
    """A step that reads a value back from the GPU may branch on it, and cannot be recorded."""
    backward(*batch)  # the first step also chooses kernels, for which it waits
    with warnings.catch_warnings(record=True) as waits:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            backward(*batch)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    module.zero_grad()
    return not any("called a synchronizing" in str(wait.message) for wait in waits)
