import functools

import pytest
import torch

from repro.training import gpus, hardware

CU130 = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"]


@pytest.fixture
def machine(monkeypatch):
    """Make PyTorch report GPUs, each given by its compute capability or by the error it raises."""

    def forget():
        gpus.check_gpus.cache_clear()
        hardware._warn_once.cache_clear()

    def install(*cards, mps=False, targets=CU130):
        def capability(device):
            card = cards[getattr(device, "index", device)]
            if isinstance(card, Exception):
                raise card
            return card

        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
        monkeypatch.setattr(torch.cuda, "get_device_capability", capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Test GPU")
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: targets)
        monkeypatch.setattr(torch.backends.mps, "is_available", functools.cache(lambda: mps))
        forget()

    yield install
    forget()
