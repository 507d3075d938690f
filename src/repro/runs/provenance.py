"""Records which code and library versions produced a run, and warns if the code has changed."""

import functools
import json
import logging
import platform
import subprocess
from collections.abc import Iterable
from importlib import metadata
from itertools import islice
from pathlib import Path
from typing import Any

from repro.runs.folder import RunFolder
from repro.runs.own_code import file_digest

log = logging.getLogger(__name__)

DISTRIBUTION = "maxout-repro"
CHECKOUT = Path(__file__).parents[3]
MOST_NAMED = 3  # files in one warning


@functools.cache
def software() -> dict[str, Any]:
    packages = (DISTRIBUTION, "torch", "torchvision", "numpy", "hydra-core", "wandb", "triton")
    installed = {
        p: found.version for p in packages for found in islice(metadata.distributions(name=p), 1)
    }
    versions = {"python": platform.python_version()} | installed
    commit = {key: package_state()[key] for key in ("commit", "dirty")}
    return commit | {"versions": versions, "platform": platform.platform()}


@functools.cache  # a process keeps running the code that it imported
def package_state() -> dict[str, Any]:
    """Find the commit, from the package's checkout or the git URL that pip installed it from.

    `uncommitted` has the hash of each source file that differs from the commit.
    """
    if (CHECKOUT / ".git").exists():
        try:
            commit = _git("rev-parse", "HEAD").strip()
            status = _git("status", "--porcelain", "-z", "-uall", "--no-renames", "src", "conf")
        except (OSError, subprocess.CalledProcessError):
            return {"commit": None, "dirty": None, "uncommitted": {}}
        names = [entry[3:] for entry in status.split("\0") if entry]
        # A change in conf/ needs no hash, because the run id has the settings. Hidden files are
        # an editor's.
        sources = [name for name in names if name.startswith("src/") and "/." not in name]
        uncommitted = {name: _digest(name) for name in sources}
        return {"commit": commit, "dirty": bool(names), "uncommitted": uncommitted}
    source = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    commit = source.get("vcs_info", {}).get("commit_id")
    return {"commit": commit, "dirty": False if commit else None, "uncommitted": {}}


def record_start(folder: RunFolder, code: dict[str, str], earlier: RunFolder | None = None) -> None:
    """Record the code with which a run starts or resumes.

    If its first phase is taken from an `earlier` run, that run's starts count as its own.
    """
    starts = (earlier or folder).code_record().get("starts", [])
    if package_state() not in starts:
        starts = [*starts, package_state()]
    folder.write_code_record({"code": code, "starts": starts})


def warn_if_package_changed(folders: Iterable[RunFolder]) -> None:
    """Warn once if runs that are being reused were made with other uncommitted changes."""
    changed = {folder.id: files for folder in folders if (files := _changed_files(folder))}
    if not changed:
        return
    names = sorted({name for files in changed.values() for name in files})
    more = f" and {len(names) - MOST_NAMED} more" if len(names) > MOST_NAMED else ""
    log.warning(
        "%s not made with the package's source as it is now: uncommitted changes differ in %s. "
        "If they affect training, set force=true to train again.",
        f"Run {next(iter(changed))} was" if len(changed) == 1 else f"{len(changed)} runs were",
        ", ".join(names[:MOST_NAMED]) + more,
    )


def _changed_files(folder: RunFolder) -> set[str]:
    """The source files with an uncommitted change that only the run or only the checkout has."""
    now = package_state()["uncommitted"]
    changed = set()
    for start in folder.code_record().get("starts") or [{}]:
        then = start.get("uncommitted", {})
        changed |= {name for name in now if then.get(name) != now[name]}
        if (CHECKOUT / ".git").exists():  # the run's change may have been committed, or undone
            changed |= {name for name in then.keys() - now.keys() if then[name] != _digest(name)}
    return changed


def _digest(name: str) -> str:
    path = CHECKOUT / name
    return file_digest(path.read_bytes()) if path.is_file() else "deleted"


def _git(*arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(CHECKOUT), *arguments]
    output = subprocess.run(command, capture_output=True, check=True).stdout
    return output.decode(errors="replace")
