import pytest
import torch

from repro import kernels


def test_describe_follows_the_switch(compiled):
    assert kernels.describe() == "compiled kernels"
    with kernels.fast_paths(False):
        assert "off" in kernels.describe()


def test_bf16_is_not_native_with_avx2_alone(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    assert not kernels.native_bf16("cpu")


def test_denormals_are_flushed_on_every_thread_and_only_within_the_block(compiled):
    if not torch.set_flush_denormal(False):
        pytest.skip("this processor has no such mode")
    tiny = torch.full((1 << 18,), 1e-30)  # enough to be shared among the threads

    def denormal_bits():
        return (tiny * 1e-10).view(torch.int32)

    assert denormal_bits().all()
    with kernels.flush_denormals():
        with kernels.flush_denormals():
            pass
        assert not denormal_bits().any()
    assert denormal_bits().all()
