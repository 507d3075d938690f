"""Trains a finished run again without destroying its result before there is a new one.

The new run is made in a subfolder, which takes the old files' place once it has finished.
"""

import shutil

from repro.config.run import RunConfig
from repro.files import write_file
from repro.runs.folder import RunFolder, Unreadable

SUBFOLDER = "replacement"
_FORCED = ".forced"  # marks a replacement that force=true asked for


def folder_in(run: RunFolder) -> RunFolder:
    return RunFolder(run / SUBFOLDER, run.id)


def is_pending(run: RunFolder) -> bool:
    """Whether the run is being trained again, or was stopped while it was."""
    return (folder_in(run) / "config.yaml").exists()


def is_forced(run: RunFolder) -> bool:
    return (folder_in(run) / _FORCED).exists()


def start_afresh(run: RunFolder, config: RunConfig) -> None:
    """Prepare a locked run for force=true. Only a run that has no result to lose is cleared."""
    try:
        has_result = run.result().get("status", "failed") != "failed"
    except Unreadable:
        has_result = False
    if has_result or is_pending(run):
        begin(run, config, forced=True)
    else:
        code = run.code_record().get("code")
        run.clear()
        if code:  # which keeps the folder for this version of the user's code
            run.write_code_record({"code": code})


def begin(run: RunFolder, config: RunConfig, forced: bool = False) -> None:
    """Make an empty replacement for a locked run."""
    discard(run)
    new = folder_in(run)
    if forced:
        write_file(new / _FORCED, "")
    elif (run / "wandb.json").exists():  # it is still the same run in W&B
        write_file(new / "wandb.json", (run / "wandb.json").read_bytes())
    new.write_config(config)


def promote(run: RunFolder, same_weights: bool) -> None:
    """Put the finished replacement in the place of a locked run's files.

    Unless it was forced, the run's other files stay, but probes of other weights are set aside.
    The files are copied and not moved, so that this can be done again if it is cut short.
    """
    new = folder_in(run)
    if is_forced(run):
        run.clear(keep=(SUBFOLDER, run.log.name))
    elif not same_weights:
        for probe in (run / "probes").glob("*.json"):
            write_file(run / "probes.earlier" / probe.name, probe.read_bytes())
            probe.unlink()
    files = [path for path in new.path.rglob("[!.]*") if path.is_file()]
    for path in sorted(files, key=lambda path: path.name == "result.json"):  # the result goes last
        write_file(run.path / path.relative_to(new.path), path.read_bytes())
    discard(run)


def discard(run: RunFolder) -> None:
    new = folder_in(run)
    (new / "config.yaml").unlink(missing_ok=True)  # first, so that no half of it is left pending
    shutil.rmtree(new.path, ignore_errors=True)
