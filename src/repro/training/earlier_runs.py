"""Lets a new run skip the epochs that a finished run has already trained in the same way."""

import itertools
import logging
import math
import re
from contextlib import suppress
from typing import Any

from repro.config.run import RunConfig
from repro.errors import UserError
from repro.files import write_file
from repro.inference import tensor_files
from repro.runs import replacement
from repro.runs.folder import RunFolder
from repro.runs.identity import first_phase, own_code
from repro.runs.provenance import record_start, warn_if_package_changed
from repro.runs.store import Store
from repro.training.build import build_schedule
from repro.training.checkpoint import Checkpointer, reached_limit
from repro.training.loop import Trainer
from repro.training.protocols import needs_first_weights, phase_count

log = logging.getLogger(__name__)


def reuse(trainer: Trainer, checkpointer: Checkpointer) -> None:
    """Take the first phase from a holdout run, or else go on from a run with fewer epochs."""
    config, folder = trainer.config, checkpointer.folder
    store = Store(config.output_dir)
    holdout = store.folder_for(first_phase(config))
    if config.force:
        return
    if phase_count(config) == 2 and _take_first_phase(trainer, checkpointer, holdout):
        return
    if folder.path.name == replacement.SUBFOLDER:  # which was asked to train from the start
        return
    obstacles = []
    for shorter, run in _shorter_runs(config, store):
        try:
            _go_on(trainer, checkpointer, shorter, run)
            return
        except UserError as obstacle:
            obstacles.append((run.id, obstacle))
    if obstacles:
        log.info("Starting afresh, and not from the shorter run %s: %s", *obstacles[0])


def gives_first_phase(holdout: RunFolder, config: RunConfig) -> bool:
    """Whether a holdout run has finished, and has all that the config's second phase needs."""
    if not _is_completed(holdout):
        return False
    result = holdout.result()
    has_weights = holdout.weights.exists() and not result.get("saved_network_fault")
    return has_weights or not needs_first_weights(config, result["phases"][0])


def _take_first_phase(trainer: Trainer, checkpointer: Checkpointer, holdout: RunFolder) -> bool:
    """Skip the first phase if this holdout run has finished it. Return whether it has."""
    if not gives_first_phase(holdout, trainer.config):
        return False
    try:
        result, weights = holdout.result(), None
        if needs_first_weights(trainer.config, result["phases"][0]):
            weights = tensor_files.load(holdout.weights)["network"]
        history = holdout.rows()
    except UserError:  # its files are damaged, or of a newer format
        return False
    trainer.skip_first_phase(weights, history, result["phases"], result["provenance"]["seconds"])
    checkpointer.watchers.load_state_dict({})  # they have missed the first phase
    log.info("Taking the first phase from run %s, which has already trained it.", holdout.id)
    _inherit(trainer.config, checkpointer.folder, holdout)
    return True


def _go_on(
    trainer: Trainer, checkpointer: Checkpointer, shorter: RunConfig, run: RunFolder
) -> None:
    """Load the state in which a shorter run's first phase ended, or raise UserError to say why."""
    config, result = trainer.config, run.result()
    first = result["phases"][0]
    if not _has_same_schedule(config, shorter, run):
        raise UserError(
            "the schedule depends on the run's length, so its learning rates were different. To "
            "be able to go on, fix the schedule's length with schedule.epochs."
        )
    if result.get("saved_network_fault"):
        raise UserError("one of its modules has state that is not saved.")
    if run.last_state.exists():
        checkpointer.restore(trainer, tensor_files.load(run.last_state))
        log.info("Going on from the shorter run %s, after its epoch %d.", run.id, first["epochs"])
        _inherit(config, checkpointer.folder, run)
    elif reached_limit(shorter, result["phases"]):
        raise UserError(
            f"it has no {run.last_state.name}. That was deleted, or the run was made by a release "
            "that did not keep it."
        )
    elif phase_count(shorter) == 2 or not _take_first_phase(trainer, checkpointer, run):
        raise UserError(
            "it ended before its limit, so it kept no state. More epochs will not help."
        )


def _inherit(config: RunConfig, folder: RunFolder, earlier: RunFolder) -> None:
    """Take over the record of the code that trained the first phase, and that phase's state."""
    warn_if_package_changed([earlier])
    record_start(folder, own_code(config), earlier=earlier)
    with suppress(FileNotFoundError):
        write_file(folder.last_state, earlier.last_state.read_bytes())


def _shorter_runs(config: RunConfig, store: Store) -> list[tuple[RunConfig, RunFolder]]:
    """Find the completed runs that differ only by a lower limit on epochs, the longest first.

    A holdout run also counts for a protocol with two phases.
    """
    shorter: list[RunConfig] = []
    for max_epochs, epochs in _limits_in_use(store):
        other = config.replace("trainer", max_epochs=max_epochs)
        if config.protocol.kind == "full":
            other = other.replace("protocol", epochs=epochs or config.protocol.epochs)
        if _limit(other) < _limit(config) and other not in shorter:
            shorter += [first_phase(other), other] if phase_count(config) == 2 else [other]
    found = [(other, store.folder_for(other)) for other in sorted(shorter, key=_limit)[::-1]]
    return [(other, folder) for other, folder in found if _is_completed(folder)]


def _limits_in_use(store: Store) -> list[tuple[int | None, int | None]]:
    """List the stored runs' `trainer.max_epochs`, each with any key of theirs called `epochs`.

    It searches the text, because parsing every config would slow down each job of a large sweep.
    """
    pairs: dict[tuple[int | None, int | None], None] = {}
    unset: Any = [None]
    for folder in map(store.folder, store.ids()):
        with suppress(OSError):
            text = (folder / "config.yaml").read_bytes()
            caps, lengths = (
                [int(n) for n in re.findall(rb"\n  %s: ([1-9]\d{0,8})\b" % key, text)] or unset
                for key in (b"max_epochs", b"epochs")
            )
            pairs |= dict.fromkeys(itertools.product(caps, lengths))
    return list(pairs)


def _limit(config: RunConfig) -> float:
    """The most epochs that the first phase may take."""
    fixed = config.protocol.epochs if config.protocol.kind == "full" else None
    return min(config.trainer.max_epochs or math.inf, fixed or math.inf)


def _has_same_schedule(config: RunConfig, shorter: RunConfig, run: RunFolder) -> bool:
    """Whether both configs give the same learning rate and momentum throughout the first phase."""
    first, history = run.result()["phases"][0], run.rows()
    ours, theirs = build_schedule(config, history), build_schedule(shorter, history)
    batches = math.ceil(first["examples"] / config.trainer.batch_size)
    steps = ((update // batches + 1, update) for update in range(first["epochs"] * batches))
    return all(ours(*step) == theirs(*step) for step in steps)


def _is_completed(run: RunFolder) -> bool:
    try:
        return run.result().get("status") == "completed" and not replacement.is_pending(run)
    except UserError:
        return False
