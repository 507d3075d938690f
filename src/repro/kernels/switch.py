"""The one switch between the fast paths and plain PyTorch operations."""

from collections.abc import Iterator
from contextlib import contextmanager

_enabled = True


@contextmanager
def fast_paths(enabled: bool) -> Iterator[None]:
    """Within this block, use the fast paths or plain PyTorch. They are on by default."""
    global _enabled
    before, _enabled = _enabled, enabled
    try:
        yield
    finally:
        _enabled = before


def fast_paths_enabled() -> bool:
    return _enabled
