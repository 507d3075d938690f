"""Say what was read: the counts by class and split, what was skipped, and what looks wrong."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from repro.data.checks import find_faults
from repro.data.images import Images
from repro.data.load import Dataset
from repro.data.split import commonest_class, hold_out
from repro.text import columns

log = logging.getLogger(__name__)

CLASSES_SHOWN = 20  # before training; `repro data` shows them all
FEW_VALIDATION_ROWS = 50


def log_summary(dataset: Dataset, split: Mapping[str, Any], every_class: bool = False) -> None:
    """Log the reader's notes, the counts, and for a user's data the baseline error and any faults.

    `split` holds the arguments of `hold_out`. Nothing is said twice of one loaded data set. The
    pixels of an official set are not read.
    """
    if (key := repr(split)) in dataset.reported:
        return
    dataset.reported.add(key)
    _log_new(dataset, dataset.notes)
    images = dataset.images
    train, valid = hold_out(images, **split)
    labels = {
        "training": images.y_train[train],
        "validation": images.y_train[valid],
        "test": images.y_test,
    }
    lines = [_totals(images, labels)]
    if every_class or not dataset.official:
        lines += _table(images.classes, labels, None if every_class else CLASSES_SHOWN)
    if not dataset.official:
        lines.append(_baseline(images, labels))
    if images.has_features and len(valid) < FEW_VALIDATION_ROWS:
        lines.append(
            "With so few validation rows, early stopping may keep an undertrained network. "
            "protocol=full trains for a fixed number of epochs instead."
        )
    # The lines of a table belong together, so they are repeated or left out together.
    if (summary := "\n".join(lines)) not in dataset.reported:
        dataset.reported.add(summary)
        for line in lines:
            log.info("%s", line)
    if not dataset.official:
        _log_new(dataset, [(logging.WARNING, text) for text in find_faults(images, train, valid)])


def _log_new(dataset: Dataset, notes: list[tuple[int, str]]) -> None:
    for level, message in notes:
        if message not in dataset.reported:
            dataset.reported.add(message)
            log.log(level, "%s", message)


def _totals(images: Images, labels: dict[str, np.ndarray]) -> str:
    train, valid, test = (f"{len(y):,} {part}" for part, y in labels.items())
    shape = " x ".join(map(str, images.shape))
    examples = f"rows of {shape} features" if images.has_features else f"images of {shape}"
    return f"Read {train}, {valid} and {test} {examples}, in {len(images.classes)} classes."


def _table(classes: list[str], labels: dict[str, np.ndarray], limit: int | None) -> Iterator[str]:
    counts = np.stack([np.bincount(y, minlength=len(classes)) for y in labels.values()], 1)
    shown = np.arange(len(classes))
    if limit and len(classes) > limit:
        by_size = np.argsort(-counts.sum(1), kind="stable")
        shown = np.concatenate([by_size[: limit // 2], by_size[-(limit // 2) :]])
    rows = [[classes[label], *(f"{count:,}" for count in counts[label])] for label in shown]
    for line in columns(["class", *labels], rows).splitlines():
        yield f"  {line}"
    if len(shown) < len(classes):
        yield "These are the largest and the smallest classes. `repro data` lists them all."


def _baseline(images: Images, labels: dict[str, np.ndarray]) -> str:
    label = commonest_class(images)
    valid, test = ((labels[part] != label).mean() for part in ("validation", "test"))
    return (
        f"Always predicting the commonest class, '{images.classes[label]}', gives a validation "
        f"error of {valid:.2%} and a test error of {test:.2%}."
    )
