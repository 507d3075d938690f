import platform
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


@pytest.fixture
def processor(tmp_path, monkeypatch):
    """Sets the flags that Linux lists for an x86 processor."""
    monkeypatch.setattr(build, "CPU_INFO", tmp_path / "cpuinfo")
    return lambda flags: build.CPU_INFO.write_text(f"flags\t: {flags}\n")


@pytest.mark.parametrize("compiler", ["no-such-compiler", "false"])
def test_a_cached_library_is_found_without_a_working_compiler(source, monkeypatch, compiler):
    library = build.build()
    monkeypatch.setenv("CXX", compiler)
    assert build.build() == library
    source.write_text('extern "C" int one() { return 2; }')
    with pytest.raises(build.BuildError):
        build.build()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86 builds differ by processor")
def test_a_cached_library_must_suit_the_processor(source, monkeypatch, processor):
    processor("sse2 avx2 hypervisor")
    narrow = build.build()
    processor("sse2 avx2 avx512f")
    monkeypatch.setenv("CXX", "g++ -DWIDE")
    wide = build.build()

    monkeypatch.setenv("CXX", "no-such-compiler")
    assert build.build() == wide != narrow
    processor("sse2 avx2")
    assert build.build() == narrow
    processor("sse2")
    with pytest.raises(build.BuildError):
        build.build()


def test_the_next_compiler_is_tried_when_one_fails(source, monkeypatch):
    monkeypatch.setattr(build, "_compilers", lambda: [["false"], ["g++"]])
    assert native.load.__wrapped__().one() == 1


def test_without_a_compiler(source, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    monkeypatch.setattr(native, "load", native.load.__wrapped__)
    assert kernels.describe() == "PyTorch alone (no C++ compiler was found)"
