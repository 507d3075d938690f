"""Saying what a study will cost on this machine, before it starts."""

import logging
import math
from contextlib import suppress

from repro.cli.sweeper.job import Job
from repro.data.images import Images
from repro.data.load import load
from repro.errors import DataMissing
from repro.runs.folder import Unreadable
from repro.studies.spec import Study
from repro.text import duration
from repro.training.protocols import phase_count
from repro.training.speed import measure_speed

log = logging.getLogger(__name__)

SHORT = 20_000  # training images; a study under this is over before an estimate would be
USUAL_EPOCHS = 300  # for an arm that does not say how many it expects


def say_cost(study: Study, jobs: list[Job], on_cluster: bool) -> None:
    todo = [job for job in jobs if not job.done]
    try:
        left = [_images_left(job, study) for job in todo]
    except DataMissing as missing:  # only a dry run gets here
        log.info("These ids are for the official data. %s", missing)
        return
    if (total := sum(left)) < SHORT:
        return
    amount = f"{total / 1e6:,.1f} million training images"
    if on_cluster:
        log.info("This takes about %s.", amount)
        return
    examples = {job.values["arm"]: (job.settled, _data(job)) for job in todo}
    speeds = {
        arm: measure_speed(c, data.shape, len(data.classes)) for arm, (c, data) in examples.items()
    }
    seconds = sum(n / speeds[job.values["arm"]] for job, n in zip(todo, left, strict=True))
    log.info(
        "This takes about %s on this machine: %s at %s a second. Ctrl-C saves%s.",
        duration(seconds),
        amount,
        f"{total / seconds:,.0f}",
        "" if todo[0].settled.trainer.max_epochs else "; budget=quick takes minutes",
    )


def _data(job: Job) -> Images:
    return load(job.settled.dataset.spec(), job.settled.data_dir, download=False).images


def _images_left(job: Job, study: Study) -> float:
    config = job.settled
    epochs: float = study.arms[job.values["arm"]].epochs or USUAL_EPOCHS
    epochs = min(epochs, phase_count(config) * (config.trainer.max_epochs or math.inf))
    examples = len(_data(job).y_train) * (1 - config.split.valid / config.split.of)
    trained = 0
    with suppress(Unreadable):  # resuming writes the rows anew
        trained = 0 if config.force else len(job.folder.rows())
    return max(epochs - trained, 1) * min(examples, config.trainer.max_examples or math.inf)
