"""The kernels under Clang, under AddressSanitizer, and on an emulated ARM processor."""

import ctypes
import math
import os
import platform
import struct
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from helpers import ROOT

from repro.kernels import build, choice, native
from repro.kernels.dense_step import DenseBlock, DenseStack
from repro.kernels.dropout import dropout
from repro.kernels.update import fused_update
from repro.nn import Maxout, MaxoutConv2d

HERE = Path(__file__).parent
# They compare each kernel with plain PyTorch, on several threads too.
KERNEL_TESTS = [HERE / f"test_{name}.py" for name in ("layer", "masks", "update", "hardware")]

on_x86_linux = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="needs Linux on x86-64"
)


def output_of(*command, **options):
    ran = subprocess.run(command, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout.strip()


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """So that a failed build cannot fall back on another compiler's library."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def run_kernel_tests(tmp_path, **environment):
    cases = [
        *KERNEL_TESTS,
        f"{__file__}::test_the_kernels_run_on_all_of_pytorchs_threads",
        f"{__file__}::test_every_kernel_runs_and_flushes_denormals",
    ]
    options = ["-q", "-rs", "--capture=sys", "-p", "no:cacheprovider", f"--basetemp={tmp_path}/t"]
    options += ["-k", "not avx2 and not compiler"]
    environment = os.environ | {"OMP_NUM_THREADS": "2", "GOMP_SPINCOUNT": "0"} | environment
    out = output_of(sys.executable, "-m", "pytest", *options, *cases, cwd=ROOT, env=environment)
    assert "skipped" not in out, out


@pytest.mark.slow
@on_x86_linux
def test_clang_builds_them_without_openmp(needs, empty_cache, monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", needs("clang++"))
    assert "omp" not in output_of(needs("nm"), "--dynamic", "--undefined-only", build.build())
    run_kernel_tests(tmp_path)


@pytest.mark.slow
@on_x86_linux
def test_address_sanitizer_finds_nothing(needs, empty_cache, monkeypatch, tmp_path):
    compiler = needs("g++")
    monkeypatch.setenv("CXX", f"{compiler} -fsanitize=address")
    assert "__asan_report" in output_of(needs("nm"), "--dynamic", build.build())
    runtime = [output_of(compiler, f"-print-file-name=lib{name}.so") for name in ("asan", "stdc++")]
    run_kernel_tests(tmp_path, LD_PRELOAD=" ".join(runtime), ASAN_OPTIONS="detect_leaks=0")


def test_the_kernels_run_on_all_of_pytorchs_threads(compiled):
    threads, before = set(), torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        note = ctypes.CFUNCTYPE(None)(lambda: threads.add(threading.get_native_id()))
        native.call("on_every_thread", note)
    finally:
        torch.set_num_threads(before)
    assert len(threads) == 3


def results_of_every_kernel(monkeypatch):
    """The outputs and gradients of each kernel, at sizes that do not fill whole vectors."""
    torch.manual_seed(0)
    results = {}
    conv = MaxoutConv2d(5, 7, 2, 3, padding=1, pool_size=3, pool_stride=2)
    monkeypatch.setattr(choice, "ROWWISE_CHANNELS", 5)
    for name, layer, shape in [
        ("dense", Maxout(70, 11, 3), (37, 70)),
        ("direct", conv, (5, 5, 9, 7)),
        ("rowwise", conv, (5, 5, 9, 7)),
        ("spectral", conv, (5, 5, 9, 7)),
    ]:
        monkeypatch.setattr(choice, "COMPILED_SAVING", 0 if name == "spectral" else math.inf)
        monkeypatch.setattr(choice, "ROWWISE_SAVING", 0 if name == "rowwise" else math.inf)
        torch.nn.init.normal_(layer.weight, std=0.2)
        h = layer(x := torch.randn(shape, requires_grad=True))
        inputs = x, layer.weight, layer.bias
        results[name] = h, *torch.autograd.grad(h, inputs, torch.randn_like(h))

    results["dropout"] = dropout(torch.randn(1001), 0.3, 2)
    results["denormals"] = dropout(torch.full((100,), 1e-30), 0.3, 1e-10).view(torch.int32)
    results["update"] = torch.randn(9, 35), torch.randn(9, 35), torch.randn(9, 35)
    fused_update(*results["update"], 0.1, 0.5, 6.0)

    blocks = []
    for filters, inputs, pieces in [(22, 70, 2), (3, 11, 1)]:
        tensors = [0.2 * torch.randn(shape) for shape in [(filters, inputs), (filters,)] * 2]
        blocks.append(DenseBlock(*tensors, pieces, False, 0.2, 1.25, 1.0, 1.5, 0.01))
        results[f"step {filters}"] = tensors
    results["totals"] = totals = torch.zeros(2)
    DenseStack(blocks, False).step(torch.randn(37, 70), torch.arange(37) % 3, 0.1, 0.5, totals)

    squares = [(torch.rand_like(b.weight), torch.rand_like(b.bias)) for b in blocks]
    results["squares"] = squares
    blocks = [replace(block, squares=pair) for block, pair in zip(blocks, squares, strict=True)]
    loss = {"label_smoothing": 0.1, "adversarial": True, "epsilon": 0.2, "alpha": 0.4}
    stack = DenseStack(blocks, False, clip_norm=0.1, beta2=0.9, eps=0.1, update=2, **loss)
    stack.step(torch.randn(37, 70), torch.randn(37, 3).softmax(1), 0.1, 0.5, totals)
    return results


def test_every_kernel_runs_and_flushes_denormals(compiled, monkeypatch, calls):
    assert not results_of_every_kernel(monkeypatch)["denormals"].any()
    assert set(calls) == {
        *("dense_forward", "dense_backward", "direct_forward", "spectral_forward"),
        *("rowwise_forward", "conv_backward", "dropout", "momentum_update", "dense_step"),
    }


class Emulator:
    """Takes the place of `native.call`. It copies a call's memory to run_kernel.cpp and back."""

    def __init__(self, command, monkeypatch):
        self.command, self.tensors, data_ptr = command, {}, torch.Tensor.data_ptr

        def remember(tensor):  # to know the pointers inside structures for what they are
            self.tensors[data_ptr(tensor)] = tensor
            return data_ptr(tensor)

        monkeypatch.setattr(torch.Tensor, "data_ptr", remember)

    def __call__(self, kernel, *arguments):
        others = [argument for argument in arguments if not isinstance(argument, float)]
        integers = (ctypes.c_int64 * 10)()
        doubles = (ctypes.c_double * 4)(*(a for a in arguments if isinstance(a, float)))
        blocks, pointers = [integers, doubles], []

        def point(block, word, target):
            pointers.append(struct.pack("3q", block, 8 * word, len(blocks)))
            if isinstance(target, torch.Tensor):
                blocks.append((ctypes.c_char * target.nbytes).from_address(target.data_ptr()))
                return
            blocks.append(target)
            structure = len(blocks) - 1
            for index, (value,) in enumerate(struct.iter_unpack("q", bytes(target))):
                if value in self.tensors:
                    point(structure, index, self.tensors[value])

        for index, argument in enumerate(others):
            if argument is None or isinstance(argument, int):
                integers[index] = argument or 0
            elif isinstance(argument, ctypes.c_void_p):
                point(0, index, self.tensors[argument.value])
            else:
                point(0, index, argument)

        def counted(items):
            return struct.pack("q", len(items)) + b"".join(items)

        call = counted([struct.pack("q", ctypes.sizeof(b)) + bytes(b) for b in blocks])
        reply = subprocess.check_output([*self.command, kernel], input=call + counted(pointers))
        for block in blocks:
            size = ctypes.sizeof(block)
            if getattr(block, "_type_", None) is ctypes.c_char:  # a tensor's
                block.raw = reply[:size]
            reply = reply[size:]


@pytest.mark.slow
@on_x86_linux
def test_an_aarch64_build_gives_the_same_numbers(compiled, needs, empty_cache, monkeypatch):
    expected = results_of_every_kernel(monkeypatch)
    compiler, qemu = needs("aarch64-linux-gnu-g++"), needs("qemu-aarch64")
    monkeypatch.setenv("CXX", compiler)
    output_of(compiler, "-o", "run_kernel", HERE / "run_kernel.cpp", "-ldl")
    command = [qemu, "-L", "/usr/aarch64-linux-gnu", "./run_kernel", build.build("-march=armv8-a")]
    monkeypatch.setattr(native, "call", Emulator(command, monkeypatch))
    torch.testing.assert_close(results_of_every_kernel(monkeypatch), expected)
