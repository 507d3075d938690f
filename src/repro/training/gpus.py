"""Checks whether the installed PyTorch can use each NVIDIA GPU, and if not, which build could.

`torch.cuda.device_count()` also counts GPUs whose driver is too old, and those for which this
build has no kernels. Nothing here creates a CUDA context, so the GPUs stay free for the workers.
"""

import functools
import re
import warnings

import torch

from repro.errors import describe

# PyTorch's builds, with the compute capabilities that each runs on. The source of these numbers
# is PYTORCH_RELEASES_CODE_CC in torch/cuda/__init__.py.
BUILDS = {"cu126": range(50, 100), "cu130": range(75, 130)}
CUDA_12 = 12000  # the version as the driver reports it; any CUDA 12 driver runs the cu126 build


@functools.cache
def check_gpus() -> dict[str, str | None]:
    """Map each GPU's name, such as "cuda:0", to why it cannot be used, or to None if it can."""
    with warnings.catch_warnings(action="ignore"):  # PyTorch warns of the same faults
        return {f"cuda:{index}": _fault(index) for index in range(torch.cuda.device_count())}


def _fault(index: int) -> str | None:
    try:
        major, minor = torch.cuda.get_device_capability(index)
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        return _driver_fault(error)
    if torch.version.hip or _has_kernels(capability := 10 * major + minor):
        return None
    builds = [build for build, capabilities in BUILDS.items() if capability in capabilities]
    remedy = f"Install {_how_to_get(builds[0])}" if builds else "No build is known to support it."
    return (
        f"PyTorch {torch.__version__} has no kernels for the {torch.cuda.get_device_name(index)} "
        f"(compute capability {major}.{minor}). {remedy}"
    )


def _has_kernels(capability: int) -> bool:
    """Whether this build of PyTorch has kernels for a compute capability.

    Machine code (sm) runs on later GPUs of its generation, and PTX (compute) on all later GPUs.
    """
    targets = re.findall(r"(sm|compute)_(\d+)", " ".join(torch.cuda.get_arch_list()))
    return not targets or any(
        int(number) <= capability and (kind == "compute" or int(number) // 10 == capability // 10)
        for kind, number in targets
    )


def _driver_fault(error: Exception) -> str:
    found = re.search(r"too old \(found version (\d+)\)", str(error))
    if not found:
        return f"CUDA does not start ({describe(error).splitlines()[0]}). Check nvidia-smi."
    version = int(found[1])
    other_build = f", or install {_how_to_get('cu126')}" if version >= CUDA_12 else "."
    return (
        f"The NVIDIA driver is for CUDA {version // 1000}.{version % 1000 // 10}, which is too old "
        f"for PyTorch {torch.__version__}. Update the driver{other_build}"
    )


def _how_to_get(build: str) -> str:
    return (
        f"PyTorch's {build} build: `make setup TORCH={build}`, or `pip install --force-reinstall "
        f"torch torchvision --index-url https://download.pytorch.org/whl/{build}`."
    )
