"""Records which code and library versions produced a run."""

import functools
import json
import platform
import subprocess
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

DISTRIBUTION = "maxout-repro"


@functools.cache
def software() -> dict[str, Any]:
    packages = (DISTRIBUTION, "torch", "torchvision", "numpy", "hydra-core", "wandb", "triton")
    installed = {
        p: found.version for p in packages for found in islice(metadata.distributions(name=p), 1)
    }
    versions = {"python": platform.python_version()} | installed
    return _commit() | {"versions": versions, "platform": platform.platform()}


def _commit() -> dict[str, Any]:
    """Find the commit, from the package's checkout or the git URL that pip installed it from."""
    checkout = Path(__file__).parents[3]
    if (checkout / ".git").exists():
        try:
            changes = _git(checkout, "status", "--porcelain", "--", "src", "conf")
            return {"commit": _git(checkout, "rev-parse", "HEAD"), "dirty": bool(changes)}
        except (OSError, subprocess.CalledProcessError):
            return {"commit": None, "dirty": None}
    source = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    commit = source.get("vcs_info", {}).get("commit_id")
    return {"commit": commit, "dirty": False if commit else None}


def _git(checkout: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(checkout), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
