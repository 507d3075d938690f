"""Compile csrc/ with the system's compiler, once for each version of the source and processor.

The source includes no PyTorch headers, so this takes seconds and survives upgrades of torch. It
needs GCC or Clang with C++17, and no OpenMP.
"""

import atexit
import hashlib
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

SOURCE_DIR = Path(__file__).parent / "csrc"
CPU_INFO = Path("/proc/cpuinfo")
FLAGS = ("-std=c++17", "-O3", "-ffp-contract=fast", "-fno-math-errno", "-fPIC")
# Matches the x86 instruction sets in /proc/cpuinfo that a compiler may use for the kernels.
EXTENSIONS = re.compile(r"s?sse|pni|avx|amx|apx|fma|f16c|bmi|abm|adx|movbe|popcnt|gfni|xop|tbm")


class BuildError(Exception):
    """The kernels cannot be compiled here."""


def build(target: str | None = None) -> Path:
    """Compile the shared library, unless it is cached, and return its path.

    `target` is a compiler flag that names a processor other than this one. If no compiler works,
    as on many compute nodes, any cached library that this processor can run is used.
    """
    if sys.platform == "win32":
        raise BuildError("the kernels are not built on Windows")
    sources = sorted([*SOURCE_DIR.glob("*.cpp"), *SOURCE_DIR.glob("*.h")])
    texts = [path.read_text(encoding="utf-8") for path in sources]
    stem = f"kernels-{_digest([sys.platform, platform.machine(), *FLAGS, *texts])}"
    errors = []
    for compiler in _compilers():
        try:
            return _compile(compiler, target, sources, stem)
        except BuildError as error:
            errors.append(error)
    if target is None and (library := _cached(stem)):
        return library
    raise errors[0] if errors else BuildError("no C++ compiler was found")


def _compile(compiler: list[str], target: str | None, sources: list[Path], stem: str) -> Path:
    # On ARM the kernels use only NEON, which every such processor has.
    native = ["-march=native"] if platform.machine() == "x86_64" else []
    command = [*compiler, *FLAGS, *([target] if target else native)]
    # The predefined macros name the compiler's version and every instruction set it will use, so
    # different machines can share a home directory.
    macros = sorted(_run([*command, "-dM", "-E", "-x", "c++", "-"]).splitlines())
    library = _cache_dir() / f"{stem}-{_digest([*command, *macros])}.so"
    if not library.exists():
        # One translation unit, so that each template is compiled only once.
        unit = "".join(f'#include "{path.name}"\n' for path in sources if path.suffix == ".cpp")
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
            draft = Path(scratch, library.name)
            _run([*command, f"-I{SOURCE_DIR}", "-shared", "-o", str(draft), "-x", "c++", "-"], unit)
            if target is None:
                (needs := draft.with_suffix(".cpu")).write_text(" ".join(sorted(_extensions())))
                needs.replace(library.with_suffix(".cpu"))
            draft.replace(library)  # atomic, since the runs of a sweep start together
    return library


def _cached(stem: str) -> Path | None:
    """Find the cached library with the most instruction sets that this processor can run."""
    here = _extensions()
    needs = {
        path.with_suffix(".so"): set(path.read_text().split())
        for path in sorted(_home_cache().glob(f"{stem}-*.cpu"))
    }
    runnable = [library for library in needs if needs[library] <= here and library.exists()]
    return max(runnable, key=lambda library: len(needs[library]), default=None)


def _extensions() -> set[str]:
    """List this processor's instruction sets. If they are unknown, the host's name stands in."""
    if platform.machine() != "x86_64":
        return set()
    flags = CPU_INFO.exists() and re.search(r"^flags\s*:(.*)", CPU_INFO.read_text(), re.MULTILINE)
    return set(filter(EXTENSIONS.match, flags[1].split())) if flags else {platform.node()}


def _compilers() -> list[list[str]]:
    names = [os.environ["CXX"]] if os.environ.get("CXX") else ["g++", "c++", "clang++"]
    return [command for command in map(shlex.split, names) if command and shutil.which(command[0])]


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def _home_cache() -> Path:
    try:
        return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "maxout-repro")
    except RuntimeError:  # the user has no home
        return _temporary_dir()


def _cache_dir() -> Path:
    folder = _home_cache()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return _temporary_dir()
    return folder if os.access(folder, os.W_OK) else _temporary_dir()


def _temporary_dir() -> Path:
    """Make a cache that lasts as long as this process, for clusters whose homes are read-only."""
    folder = tempfile.mkdtemp(prefix="maxout-repro-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _run(command: list[str], source: str = "") -> str:
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "error" in line]
        raise BuildError(f"{command[0]} failed: {errors[0] if errors else done.returncode}")
    return done.stdout
