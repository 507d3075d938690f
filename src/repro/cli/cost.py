"""Saying what a study will cost on this machine, before it starts."""

import logging
import math
from collections import Counter
from contextlib import suppress

from repro.cli.sweeper.job import Job
from repro.data.images import Images
from repro.data.load import load
from repro.errors import DataMissing
from repro.probes import Watcher
from repro.runs.folder import Unreadable
from repro.runs.identity import digest
from repro.text import duration
from repro.training.build import build_probe
from repro.training.probing import missing_probes
from repro.training.protocols import phase_count
from repro.training.speed import measure_speed

log = logging.getLogger(__name__)

SHORT = 20_000  # training images; runs under this are over before an estimate would be
USUAL_EPOCHS = 300  # for an arm that does not say how many it expects


def say_cost(jobs: list[Job], on_cluster: bool) -> None:
    todo = list({job.folder.id: job for job in jobs if not job.done}.values())
    try:
        left = [_images_left(job) for job in todo]
    except DataMissing as missing:  # only a dry run gets here
        log.info("These ids are for the official data. %s", missing)
        return
    if max(left, default=0) < SHORT:
        return
    amount = f"{sum(left) / 1e6:,.1f} million training images"
    if on_cluster:
        log.info("This takes about %s.", amount)
        return

    images: Counter[str] = Counter()
    for job, count in zip(todo, left, strict=True):
        images[_kind(job)] += count
    seconds = 0.0
    for kind, job in {_kind(job): job for job in todo}.items():
        data = _data(job)
        seconds += images[kind] / measure_speed(job.settled, data.shape, len(data.classes))
    starts = f", and a second or two to start each of {len(todo)} runs"
    log.info(
        "This takes about %s on this machine: %s at %s a second%s. Ctrl-C saves%s.",
        duration(seconds),
        amount,
        f"{sum(left) / seconds:,.0f}",
        starts if len(todo) > max(10, seconds / 10) else "",
        "" if all(job.settled.trainer.max_epochs for job in todo) else "; budget=quick costs less",
    )


def _kind(job: Job) -> str:
    """The same for jobs that train equally fast."""
    config = job.settled
    layers = [layer.spec() | {"min_zero": None} for layer in config.architecture.expand({})]
    return digest([layers, config.optimizer.target, config.origin.data, config.trainer.batch_size])


def _data(job: Job) -> Images:
    return load(job.settled.dataset.spec(), job.settled.data_dir, download=False).images


def _images_left(job: Job) -> int:
    config = job.settled
    examples = len(_data(job).y_train) * (1 - config.split.valid / config.split.of)
    return round(_epochs_left(job) * min(examples, config.trainer.max_examples or math.inf))


def _epochs_left(job: Job) -> float:
    config, trained = job.settled, 0
    with suppress(Unreadable):  # resuming writes the rows anew
        trained = 0 if config.force else len(job.folder.rows())
    if trained and job.status == "completed":  # a probe that watches training needs a replay
        probes = [build_probe(job.asked, name) for name in missing_probes(job.asked, job.folder)]
        watched = [probe.epochs or trained for probe in probes if isinstance(probe, Watcher)]
        return min(max(watched, default=0), trained)
    fixed = config.protocol.epochs if config.protocol.kind == "full" else None
    cap = phase_count(config) * (config.trainer.max_epochs or math.inf)
    return max(min(job.epochs or fixed or USUAL_EPOCHS, cap) - trained, 1)
