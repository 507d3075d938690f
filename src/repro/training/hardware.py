"""Chooses the device and the precision, and applies PyTorch's process-wide settings."""

import ctypes
import functools
import logging
import platform
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import torch

from repro import kernels
from repro.config.run import TrainerConfig
from repro.errors import UserError
from repro.kernels.hardware import fallback_warning
from repro.training.gpus import check_gpus

log = logging.getLogger(__name__)


def devices() -> list[str]:
    """The devices that PyTorch can use on this machine, best first."""
    gpus = [name for name, fault in check_gpus().items() if not fault]
    return [*gpus, *(["mps"] if torch.backends.mps.is_available() else []), "cpu"]


def choose_device(name: str) -> torch.device:
    """Resolve `trainer.device`. `auto` and `cuda` skip unusable GPUs, with a warning."""
    if name == "cpu":  # without starting CUDA
        return torch.device(name)
    usable = devices()
    matches = [device for device in usable if _matches(name, device)]
    faults = [
        f"{gpu} cannot be used. {fault}"
        for gpu, fault in check_gpus().items()
        if fault and _matches(name, gpu)
    ]
    if not matches:
        absent = f"this machine has no '{name}'. It has: {', '.join(usable)}."
        cause = f"{faults[0]} To train without it, set trainer.device=cpu." if faults else absent
        raise UserError(f"trainer.device: {cause}")
    if faults:
        _warn_once(f"{faults[0]} Using {matches[0]} instead.")
    return torch.device(matches[0])


def candidate_devices(name: str) -> list[str]:
    """The devices among which jobs with this `trainer.device` can be distributed."""
    chosen = str(choose_device(name))
    if not chosen.startswith("cuda"):
        return [chosen]
    return [device for device in devices() if _matches(name, device) and _matches("cuda", device)]


def _matches(name: str, device: str) -> bool:
    return name in ("auto", device) or (name == "cuda" and device.startswith("cuda:"))


@functools.cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)


def choose_precision(name: str, device: torch.device) -> str:
    """Resolve `trainer.precision`. `auto` is bf16 where the hardware has it, or else fp32."""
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


def warn_of_fallback(trainer: TrainerConfig, device: torch.device) -> None:
    """Warn, once in a process, if training wants the compiled kernels and cannot have them."""
    if trainer.fast and device.type == "cpu" and (warning := fallback_warning()):
        _warn_once(warning)


@contextmanager
def configured(trainer: TrainerConfig, device: torch.device) -> Iterator[None]:
    """Within this block, use the config's threads and fast paths, and deterministic cuDNN."""
    warn_of_fallback(trainer, device)
    threads = torch.get_num_threads()
    if trainer.threads:
        torch.set_num_threads(trainer.threads)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    try:
        with (
            kernels.fast_paths(trainer.fast),
            # Flushing compiles the CPU's kernels, for which a run on a GPU should not wait.
            kernels.flush_denormals() if device.type == "cpu" else nullcontext(),
            # A resumed run must match an uninterrupted one, and fp32 must not become TF32.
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


def peak_memory(device: torch.device) -> int:
    """Return this process's peak memory in bytes: on the GPU for CUDA, and otherwise in RAM."""
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    if sys.platform == "linux":  # where getrusage would count the parent's peak too
        return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    if sys.platform == "win32":
        # PROCESS_MEMORY_COUNTERS is two 32-bit fields, then PeakWorkingSetSize and 7 more sizes.
        counters, this_process = (ctypes.c_uint64 * 9)(), ctypes.c_void_p(-1)
        ctypes.windll.psapi.GetProcessMemoryInfo(this_process, counters, ctypes.sizeof(counters))
        return int(counters[1])
    import resource  # which Windows lacks

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
