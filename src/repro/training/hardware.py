"""The device, the precision that `auto` comes to, and PyTorch's process-wide settings."""

import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from repro import kernels
from repro.errors import UserError
from repro.runs.config import Trainer


def devices() -> list[str]:
    """Those that this machine has, best first."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    return [*gpus, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def choose_device(name: str) -> torch.device:
    present = devices()
    chosen = {"auto": present[0], "cuda": "cuda:0"}.get(name, name)
    if chosen not in present:
        raise UserError(
            f"trainer.device: this machine has no '{name}'. It has: {', '.join(present)}."
        )
    return torch.device(chosen)


def choose_precision(name: str, device: torch.device) -> str:
    if name != "auto":
        return name
    return "bf16" if kernels.native_bf16(device) else "fp32"


def device_name(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.processor() or platform.machine()


def summary(device: torch.device) -> str:
    return f"{device_name(device)}, {torch.get_num_threads()} threads, {kernels.describe()}"


@contextmanager
def configured(trainer: Trainer, device: torch.device) -> Iterator[None]:
    threads = torch.get_num_threads()
    if trainer.threads:
        torch.set_num_threads(trainer.threads)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    try:
        with (
            kernels.fast_paths(trainer.fast),
            kernels.flush_denormals(),
            # Resuming must give the same bits, and fp32 must mean fp32.
            torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False),
        ):
            yield
    finally:
        torch.set_num_threads(threads)


def autocast(device: torch.device, precision: str) -> torch.autocast:
    # A CUDA graph cannot hold on to autocast's cached weights.
    return torch.autocast(device.type, torch.bfloat16, precision == "bf16", cache_enabled=False)


def synchronize(device: torch.device) -> None:
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
