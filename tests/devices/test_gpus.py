"""GPUs that PyTorch counts but cannot use, and how jobs are shared among the others."""

import multiprocessing
import os
import subprocess
import sys

import pytest
import torch
from helpers import results, start

from repro.compose.composer import Composer
from repro.errors import UserError
from repro.launch import cost
from repro.launch.launcher import Launcher
from repro.launch.worker import share_out
from repro.training import hardware

V100, ADA, H100 = (7, 0), (8, 9), (9, 0)


def old_driver(version):
    return RuntimeError(f"The NVIDIA driver on your system is too old (found version {version}).")


@pytest.mark.parametrize(
    ("card", "cause", "build"),
    [
        (V100, "compute capability 7.0", "cu126"),
        ((6, 1), "compute capability 6.1", "cu126"),
        ((3, 7), "No build", None),
        (old_driver(12040), "CUDA 12.4", "cu126"),
        (old_driver(11080), "Update the driver.", None),
        (RuntimeError("CUDA unknown error"), "CUDA unknown error", None),
    ],
)
def test_an_unusable_gpu_is_an_error_when_asked_for(machine, card, cause, build):
    machine(card)
    for name in ("cuda", "cuda:0"):
        with pytest.raises(UserError, match=cause) as error:
            hardware.choose_device(name)
        assert f"TORCH={build}" in str(error.value) if build else "TORCH=" not in str(error.value)


def test_auto_warns_once_and_trains_on_the_cpu(machine, repro, tiny):
    machine(V100)
    ran = repro("train", *tiny, "trainer.device=auto", "trainer.max_epochs=1")
    assert "cpu in fp32" in ran.out
    assert ran.err.count("Warning: cuda:0 cannot be used.") == 1 and "cu126" in ran.err


def test_a_gpu_newer_than_the_build_needs_ptx_or_a_newer_build(machine):
    machine((12, 0), targets=["sm_80", "sm_90"])
    with pytest.raises(UserError, match="TORCH=cu130"):
        hardware.choose_device("cuda")
    machine((12, 0), targets=["sm_80", "sm_90", "compute_90"])
    assert hardware.devices() == ["cuda:0", "cpu"]


def test_jobs_go_only_to_the_usable_gpus(machine, config):
    machine(V100, ADA, H100)
    assert str(hardware.choose_device("cuda")) == str(hardware.choose_device("auto")) == "cuda:1"
    free = config().replace("trainer", device="auto")
    shares = [share_out(free, slot, 2, hardware.check_gpus()) for slot in range(2)]
    assert [share.trainer.device for share in shares] == ["cuda:1", "cuda:2"]


@pytest.mark.parametrize(
    ("cards", "mps", "device", "workers"),
    [
        ([], True, "auto", 1),
        ([], True, "cpu", 7),
        ([V100, ADA, H100], False, "auto", 2),
        ([ADA, H100], False, "cuda:1", 1),
        ([ADA], False, "cpu", 7),
        ([V100], False, "auto", 7),
    ],
)
def test_joblib_has_one_worker_for_each_gpu_in_use(
    machine, monkeypatch, cards, mps, device, workers
):
    machine(*cards, mps=mps)
    monkeypatch.setattr("repro.launch.launcher.effective_n_jobs", {-1: 7, 3: 3}.get)
    assert Launcher(Composer(), ["hydra/launcher=joblib"]).workers([device]) == workers
    chosen = Launcher(Composer(), ["hydra/launcher=joblib", "hydra.launcher.n_jobs=3"])
    assert chosen.workers([device]) == 3


@pytest.mark.slow
def test_the_cost_estimate_times_cuda_in_a_process_that_ends(config, monkeypatch):
    """The child sees none of these patches, so it times the CPU."""
    monkeypatch.setattr(cost, "choose_device", lambda _: torch.device("cuda:0"))
    monkeypatch.setattr("repro.bench.timing.TimedLoop", None)  # fails if it is used here
    before = set(multiprocessing.active_children())
    (speed,) = cost._speeds([(config(), (1, 8, 8), 3)])
    assert speed > 0 and set(multiprocessing.active_children()) <= before


OLD_DRIVER = {
    "libcuda.so.1": """
        int cuInit(unsigned flags) { return 0; }
        int cuDriverGetVersion(int* version) { *version = 12040; return 0; }
    """,
    "libnvidia-ml.so.1": """
        int nvmlInit(void) { return 0; }
        int nvmlInit_v2(void) { return 0; }
        int nvmlDeviceGetCount_v2(int* count) { *count = 1; return 0; }
    """,
}


@pytest.mark.slow
@pytest.mark.skipif(
    sys.platform != "linux" or int((torch.version.cuda or "0").split(".")[0]) < 13,
    reason="needs Linux, and PyTorch for CUDA 13 or later",
)
def test_a_sweep_under_an_old_driver_warns_once_and_uses_the_cpu(tiny, tmp_path, needs):
    for name, source in OLD_DRIVER.items():
        command = [needs("gcc"), "-shared", "-fPIC", "-o", name, "-x", "c", "-"]
        subprocess.run(command, input=source, text=True, check=True)
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "0"}
    sweep = start("train", "-m", *tiny, "trainer.device=auto", "seed=0,1", env=environment)
    out = sweep.communicate()[0]
    assert sweep.returncode == 0 and len(results()) == 2, out
    assert out.count("Warning") == 1 and "CUDA 12.4" in out and "cu126" in out
