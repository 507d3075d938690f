import shutil
import sys

import pytest

from repro import kernels
from repro.kernels import build, native

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("g++"), reason="needs Linux and g++"
)


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A one-line stand-in for csrc/, and an empty cache."""
    monkeypatch.setattr(build, "SOURCE_DIR", tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("CXX", raising=False)
    path = tmp_path / "one.cpp"
    path.write_text('extern "C" int one() { return 1; }')
    return path


def test_the_kernels_compile(monkeypatch):
    monkeypatch.delenv("CXX", raising=False)
    assert build.build().exists()


def test_a_library_is_kept_until_its_source_changes(source):
    first = build.build()
    made = first.stat().st_mtime_ns
    assert build.build().stat().st_mtime_ns == made
    source.write_text('extern "C" int one() { return 2; }')
    assert build.build() != first


def test_a_failed_build_says_why_and_leaves_nothing(source):
    source.write_text("#error out of order")
    assert "out of order" in native.load.__wrapped__()
    assert not list((source.parent / "cache/maxout-repro").iterdir())


def test_a_cache_that_cannot_be_written(source, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(source))
    assert native.load.__wrapped__().one() == 1


def test_without_a_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setattr(native, "load", native.load.__wrapped__)
    assert kernels.describe() == "PyTorch alone (no C++ compiler was found)"
