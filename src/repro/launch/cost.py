"""Estimates how long a run or a study will take on this machine, before it starts."""

import logging
import math
import multiprocessing
import signal
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from operator import itemgetter

from repro.bench.timing import TimedLoop, measure_speed
from repro.config.run import RunConfig
from repro.console import log_in_child
from repro.data.images import Images
from repro.data.load import load
from repro.errors import DataMissing
from repro.launch.job import Job
from repro.probes import Watcher
from repro.runs.folder import FINISHED, Row, RunFolder, Unreadable
from repro.runs.identity import digest, first_phase
from repro.runs.store import Store
from repro.text import duration
from repro.training.build import build_probe
from repro.training.diagnostics.probing import missing_probes
from repro.training.earlier_runs import gives_first_phase
from repro.training.hardware import choose_device
from repro.training.protocols import phase_count, second_phase_limit

log = logging.getLogger(__name__)

SHORT_RUN = 20_000  # training images; a shorter run would end before the estimate did
DEFAULT_EPOCHS = 300  # for an arm that does not say how many it expects
QUICK_SECONDS = 0.2  # for which a single run is timed


def announce_cost(jobs: list[Job], on_cluster: bool) -> None:
    """Log how much training the jobs still need, and time it unless a cluster will do it."""
    todo = list({job.folder.id: job for job in jobs if not job.done}.values())
    try:
        left = [_images_left(job) for job in todo]
    except DataMissing as missing:  # only a dry run gets here
        log.info("These ids are for the official data. %s", missing)
        return
    if max(left, default=0) < SHORT_RUN:
        return
    amount = f"{sum(left) / 1e6:,.1f} million training images"
    if on_cluster:
        log.info("This takes about %s.", amount)
        return

    images: Counter[str] = Counter()
    for job, count in zip(todo, left, strict=True):
        images[_speed_key(job)] += count
    by_key = {_speed_key(job): job for job in todo}
    speeds = _speeds([(j.config, _data(j).shape, len(_data(j).classes)) for j in by_key.values()])
    seconds = sum(images[key] / speed for key, speed in zip(by_key, speeds, strict=True))
    starts = f", and a second or two to start each of {len(todo)} runs"
    log.info(
        "This takes about %s on this machine: %s at %s a second%s. Ctrl-C saves the progress%s.",
        duration(seconds),
        amount,
        f"{sum(left) / seconds:,.0f}",
        starts if len(todo) > max(10, seconds / 10) else "",
        "" if all(job.config.trainer.max_epochs for job in todo) else "; budget=quick costs less",
    )


def announce_duration(config: RunConfig, folder: RunFolder) -> None:
    """Log how long one run may take, from a fraction of a second of timed updates.

    The user's own code is not timed, because it may keep state that would then change the run.
    """
    if config.origin.sources:
        return
    try:
        rows = [] if config.force else folder.rows()
        if not config.force and folder.result().get("status") in FINISHED:
            return
        second = _second_phase(config, rows)
    except Unreadable:  # training deals with it
        return
    images = _images(config)
    examples = _epoch_size(config, images, in_second_phase=bool(second))
    done, fewest, most = second or (len(rows), *_epoch_range(config))
    if examples * min(most - done, DEFAULT_EPOCHS) < SHORT_RUN:
        return
    try:
        seconds = examples / _quick_speed(config, images.shape, len(images.classes))
    except Exception:  # training will fail in the same way, and record why
        log.debug("The run could not be timed", exc_info=True)
        return
    shortest, longest = (seconds * max(epochs - done, 1) for epochs in (fewest, most))
    if most == math.inf:
        typical = max(DEFAULT_EPOCHS, 2 * fewest, 2 * done)
        span = (
            f"{duration(shortest)} or more, and {duration(seconds * (typical - done))} if it "
            f"needs {typical} epochs. Early stopping decides, unless you set trainer.max_epochs"
        )
    elif duration(shortest) == duration(longest):
        span = duration(longest)
    else:
        span = f"{duration(shortest)} to {duration(longest)}"
    log.info("On this machine, training takes roughly %s. Ctrl-C saves the progress.", span)


def _quick_speed(config: RunConfig, shape: tuple[int, ...], classes: int) -> float:
    loop = TimedLoop(config.replace("optimizer", lr=1e-9), shape, classes)  # so it cannot diverge
    loop.images_per_second(1)  # the first update is slow
    batches = QUICK_SECONDS * loop.images_per_second(1) / config.trainer.batch_size
    return loop.images_per_second(math.ceil(batches))


def _epoch_range(config: RunConfig) -> tuple[float, float]:
    """Return the fewest and the most epochs, over all phases, that a run can take."""
    protocol, cap = config.protocol, config.trainer.max_epochs or math.inf
    limit = min(protocol.epochs or math.inf, cap)
    if protocol.kind == "full":
        return limit, limit
    second = 0 if phase_count(config) == 1 else limit
    return min((protocol.patience or 0) + 1, cap), cap + second


def _second_phase(config: RunConfig, rows: list[Row]) -> tuple[int, float, float] | None:
    """If only a second phase is left, return its epochs so far, its fewest and its most."""
    if config.force or phase_count(config) == 1:
        return None
    protocol, holdout = config.protocol, Store(config.output_dir).folder_for(first_phase(config))
    done = sum(row["phase"] != "holdout" for row in rows)
    if not done:
        if not gives_first_phase(holdout, config):
            return None
        rows = holdout.rows()
    first = [row for row in rows if row["phase"] == "holdout"]
    best_epoch = min(first, key=itemgetter("valid/error"))["epoch"] if first else None
    most = second_phase_limit(config, best_epoch) or math.inf
    if protocol.kind == "finetune":
        return done, min(protocol.patience or 1, most), most
    return done, most if protocol.until == "same_epochs" else 1, most


def _speeds(cases: list[tuple[RunConfig, tuple[int, ...], int]]) -> list[float]:
    """Measure training images a second, for each (config, image shape, number of classes).

    A CUDA context lasts as long as its process. It holds memory, and in exclusive mode it locks
    the workers out. So CUDA is timed in a child process, which ends before they start.
    """
    if all(choose_device(config.trainer.device).type != "cuda" for config, _, _ in cases):
        return [measure_speed(*case) for case in cases]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_child) as child:
        return [child.submit(measure_speed, *case).result() for case in cases]


def _start_child() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    log_in_child(logging.WARNING)


def _speed_key(job: Job) -> str:
    """Return a key that is the same for jobs that train equally fast."""
    config = job.config
    layers = [layer.spec() | {"min_zero": None} for layer in config.architecture.expand({})]
    step = config.optimizer.target, config.loss and config.loss.target, config.trainer.batch_size
    return digest([layers, step, config.origin.data])


def _images(config: RunConfig, download: bool | None = None) -> Images:
    return load(config.dataset.spec(), config.data_dir, download).images


def _data(job: Job) -> Images:
    return _images(job.config, download=False)


def _epoch_size(config: RunConfig, images: Images, in_second_phase: bool) -> float:
    """Count an epoch's examples. Some phases train on the validation examples too."""
    kind, share = config.protocol.kind, config.split.valid / config.split.of
    everything = kind == "full" or (in_second_phase and kind != "finetune")
    parts = (1 - share, share) if everything else (1 - share,)
    return sum(min(len(images.y_train) * p, config.trainer.max_examples or math.inf) for p in parts)


def _images_left(job: Job) -> int:
    """Count the images that a job still needs, at the size of an epoch of its present phase."""
    config, rows, second = job.config, [], None
    with suppress(Unreadable):  # resuming rewrites a damaged history
        rows = [] if config.force else job.folder.rows()
        second = None if job.status == "completed" else _second_phase(config, rows)
    epochs = _epochs_left(job, len(rows))
    if second:
        done, fewest, most = second
        # Whatever the study expects, allow the phase as many epochs again as it has had.
        epochs = max(min(max(epochs, done, fewest - done), most - done), 1)
    return round(epochs * _epoch_size(config, _data(job), in_second_phase=bool(second)))


def _epochs_left(job: Job, trained: int) -> float:
    config = job.config
    if trained and job.status == "completed":  # a per-epoch probe needs training replayed
        probes = [build_probe(job.config, name) for name in missing_probes(job.config, job.folder)]
        watched = [probe.epochs or trained for probe in probes if isinstance(probe, Watcher)]
        return min(max(watched, default=0), trained)
    fixed = config.protocol.epochs if config.protocol.kind == "full" else None
    cap = phase_count(config) * (config.trainer.max_epochs or math.inf)
    return max(min(job.expected_epochs or fixed or DEFAULT_EPOCHS, cap) - trained, 1)
