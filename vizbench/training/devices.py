"""Choosing the device and precision, and setting the process up for speed while it trains."""

import ctypes
import gc
import getpass
import platform
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch

from vizbench.core.errors import VizbenchError
from vizbench.files.writing import first_free
from vizbench.store.run import Hardware

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4


def choose_hardware(device: str, threads: int) -> Hardware:
    if device == "auto":
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        device = accelerator.type if accelerator else "cpu"
    try:
        kind = torch.empty(0, device=device).device.type
    except (RuntimeError, AssertionError, ImportError):
        raise VizbenchError(f"There is no device {device!r} here. Use auto, or cpu.") from None
    if kind == "cpu":
        # Emulated bfloat16 is several times slower than float32.
        features = torch.cpu.get_capabilities()
        mixed = features.get("amx_bf16") or features.get("avx512_bf16")
    else:
        mixed = kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return Hardware(device=device, precision="bfloat16" if mixed else "float32", threads=threads)


@contextmanager
def free_device(device: str) -> Iterator[str]:
    """For `auto` or `cuda`, wait for a visible GPU that no other run of this user has."""
    if device not in ("auto", "cuda") or not torch.cuda.is_available():
        yield device
        return
    gpus = [torch.cuda.get_device_properties(i).uuid for i in range(torch.cuda.device_count())]
    stem = Path(tempfile.gettempdir()) / f"vizbench-{getpass.getuser()}"
    with first_free([Path(f"{stem}-{gpu}.lock") for gpu in gpus]) as index:
        yield f"cuda:{index}"


def gpu_count(device: str) -> int:
    """How many GPUs the runs on `device` are spread over."""
    if device in ("auto", "cuda"):
        return torch.cuda.device_count()
    return int(device.startswith("cuda"))


def memory_format(device: torch.device) -> torch.memory_format:
    return torch.contiguous_format if device.type == "mps" else torch.channels_last


@contextmanager
def tuned_process(hardware: Hardware) -> Iterator[None]:
    """The caller's thread count and random state are restored afterwards."""
    threads = torch.get_num_threads()
    torch.set_num_threads(hardware.threads)
    on_cuda = [torch.device(hardware.device)] if hardware.device.startswith("cuda") else []
    try:
        with (
            _on_gpu(on_cuda[0]) if on_cuda else nullcontext(),
            torch.random.fork_rng(devices=on_cuda),
            torch.backends.cudnn.flags(enabled=True, benchmark=True),
            _memory_kept(),
        ):
            yield
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _on_gpu(device: torch.device) -> Iterator[None]:
    """Make it the current GPU, and afterwards give back its memory, which torch would keep."""
    with torch.cuda.device(device):
        try:
            yield
        finally:
            gc.collect()
            torch.cuda.empty_cache()


@contextmanager
def _memory_kept() -> Iterator[None]:
    """Keep freed activations in the heap: glibc would unmap and refault them at each step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        for setting, usual in (
            (M_MMAP_MAX, 65536),
            (M_MMAP_THRESHOLD, 2**25),
            (M_TRIM_THRESHOLD, 2**26),
        ):
            libc.mallopt(setting, usual)
        libc.malloc_trim(0)
