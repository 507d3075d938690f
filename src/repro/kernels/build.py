"""Compile csrc/ with the system's compiler, once for each version of the source and processor.

The source includes no PyTorch headers, so this takes seconds and survives upgrades of torch.
"""

import atexit
import hashlib
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

SOURCE_DIR = Path(__file__).parent / "csrc"
FLAGS = ("-std=c++17", "-O3", "-ffp-contract=fast", "-fno-math-errno", "-fopenmp", "-fPIC")


class BuildError(Exception):
    """The kernels cannot be compiled here."""


def build(target: str = "-march=native") -> Path:
    """The path of the shared library, which is compiled now unless the cache has it."""
    command = [*_compiler(), *FLAGS, target]
    # The predefined macros name the compiler's version and every instruction set it will use, so
    # unlike machines can share a home directory.
    macros = sorted(_run([*command, "-dM", "-E", "-x", "c++", "-"]).splitlines())
    sources = sorted([*SOURCE_DIR.glob("*.cpp"), *SOURCE_DIR.glob("*.h")])
    recipe = [*command, *macros, *(path.read_text() for path in sources)]
    digest = hashlib.sha256("\n".join(recipe).encode()).hexdigest()

    library = _cache_dir() / f"kernels-{digest[:16]}.so"
    if not library.exists():
        # As one unit, so that the templates are compiled once.
        unit = "".join(f'#include "{path.name}"\n' for path in sources if path.suffix == ".cpp")
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
            draft = Path(scratch, library.name)
            _run([*command, f"-I{SOURCE_DIR}", "-shared", "-o", str(draft), "-x", "c++", "-"], unit)
            draft.replace(library)  # atomic, since the runs of a sweep start together
    return library


def _compiler() -> list[str]:
    for candidate in [os.environ["CXX"]] if os.environ.get("CXX") else ["g++", "c++", "clang++"]:
        command = shlex.split(candidate)
        if command and shutil.which(command[0]):
            return command
    raise BuildError("no C++ compiler was found")


def _cache_dir() -> Path:
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "maxout-repro")
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return _temporary_dir()
    return folder if os.access(folder, os.W_OK) else _temporary_dir()


def _temporary_dir() -> Path:
    """For a home that is read-only, as on some clusters: each process then compiles its own."""
    folder = tempfile.mkdtemp(prefix="maxout-repro-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def _run(command: list[str], source: str = "") -> str:
    done = subprocess.run(command, input=source, capture_output=True, text=True, check=False)
    if done.returncode:
        errors = [line for line in done.stderr.splitlines() if "error" in line]
        raise BuildError(f"{command[0]} failed: {errors[0] if errors else done.returncode}")
    return done.stdout
