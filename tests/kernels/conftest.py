import ctypes
import functools

import pytest
import torch

from repro.kernels import build, native


@functools.cache
def _avx2_library():
    return ctypes.CDLL(str(build.build("-march=haswell")))


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture
def compiled():
    """Skip only for want of a compiler: test_build.py fails if there is one and it gives up."""
    if not native.available():
        pytest.skip(native.load())


@pytest.fixture(params=["native", "avx2", "no compiler"])
def library(request, monkeypatch):
    """Run the test on this processor's build, on one with narrower vectors, and on none."""
    if request.param == "no compiler":
        monkeypatch.setattr(native, "load", lambda: "no C++ compiler was found")
        return request.param
    request.getfixturevalue("compiled")
    if request.param == "avx2":
        if torch.backends.cpu.get_cpu_capability() != "AVX512":
            pytest.skip("this processor has no wider build to tell it from")
        monkeypatch.setattr(native, "load", _avx2_library)
    return request.param


@pytest.fixture
def calls(monkeypatch):
    """The names of the kernels that have run."""
    names, call = [], native.call

    def record(name, *arguments):
        names.append(name)
        call(name, *arguments)

    monkeypatch.setattr(native, "call", record)
    return names
