"""Fetch or check a data set, and say where it is and whether it is the official one.

It also gives the counts by class and split, and says what was skipped and what looks wrong.

repro data mnist                      into the user's cache
repro data cifar10 data_dir=~/data    in that folder, downloading what is missing
repro data custom dataset.path=cats
repro data custom dataset.path=flowers.csv dataset.label=species
"""

import argparse
import logging

import numpy as np

from repro.cli.arguments import add_config_arguments
from repro.compose.composer import Composer
from repro.compose.overrides import key_of
from repro.data.load import load
from repro.data.notes import counted
from repro.data.summary import log_summary
from repro.errors import UserError
from repro.text import printable

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> int:
    composer = Composer(args.config_dir)
    overrides = [
        override if "=" in override else f"dataset={override}" for override in args.overrides
    ]
    if not {"dataset", "experiment"} & set(map(key_of, overrides)):
        raise UserError(f"Name a data set: {', '.join(composer.options('dataset'))}.")
    config = composer.config(overrides)
    spec = config.dataset.spec()
    dataset = load(spec, config.data_dir, download=True)
    images, name = dataset.images, spec.get("name", "dataset")

    official = {
        name: "yes",
        f"{name}-folders": "complete, as class folders: its split is seeded and stratified",
    }.get(dataset.identity, "no: results on it are indicative")
    counts = f"{len(images.y_train):,} training and {len(images.y_test):,} test"
    shape = " x ".join(map(str, images.shape))
    if images.has_features:
        shape = counted(images.shape[0], "feature")
    facts = {
        "Data set": name,
        "Where": images.location,
        "Official": official,
        "Fingerprint": images.fingerprint,
        "Rows" if images.has_features else "Images": f"{counts}, of {shape}",
        "Classes": f"{len(images.classes)}: {', '.join(images.classes[:12])}"
        + (", ..." if len(images.classes) > 12 else ""),
    }
    if not images.has_features:
        means = images.x_train.mean((0, 2, 3), dtype=np.float64)
        facts["Channel means"] = ", ".join(f"{mean:.8f}" for mean in means)
    for label, fact in facts.items():
        print(f"{label:15}{printable(str(fact))}")
    try:
        log_summary(dataset, config.split.dump(), every_class=True)
    except UserError as error:  # the data was read, but is too small to split for training
        log.warning("%s", error)
    return 0
