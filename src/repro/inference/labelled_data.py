"""Reads the labelled examples that a run is evaluated on, in the form that its network takes."""

import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from repro.data.formats.custom import TARGET, kind_of, table_settings
from repro.data.formats.folders import refusal
from repro.data.formats.listing import list_pictures
from repro.data.formats.npz import npz_test_set
from repro.data.images import check_size
from repro.data.load import Dataset, load
from repro.data.notes import counted, holding_notes
from repro.data.progress import with_progress
from repro.data.split import at_most
from repro.errors import UserError
from repro.inference.predict import Predictor

log = logging.getLogger(__name__)

_LUMA = 0.299, 0.587, 0.114  # the weights of red, green and blue in grey, as Pillow has them


@dataclass(frozen=True)
class DataChoice:
    """Says which data to evaluate a run on."""

    dataset: dict[str, Any]  # a config's `dataset` section
    data_dir: str | None = None
    typed: frozenset[str] = frozenset()  # the keys under `dataset` that the user has set
    own_cap: int | None = None  # the most examples to take from the run's own test set
    other_cap: int | None = None  # and from other data

    @property
    def other(self) -> bool:
        """Whether the user has named data, rather than taking the run's."""
        return bool(self.typed)


@dataclass(frozen=True)
class LabelledData:
    x: np.ndarray
    labels: np.ndarray  # the name of each example's class
    where: str
    whole: bool = False  # whether this is all of the data, because it has no test set
    identity: str = ""  # of the data set, if this is the test set that training would use
    index: np.ndarray | None = None  # the place of each example in the data, if some are left out

    @property
    def source(self) -> str:
        """A name that is equal for the same data, however each run has prepared it."""
        return self.identity or self.where

    def capped(self, count: int | None) -> "LabelledData":
        """Keep the examples that `trainer.max_examples` keeps of a test set."""
        if count is None or count >= len(self.x):
            return self
        index = at_most(np.arange(len(self.x)), count)
        return replace(self, x=self.x[index], labels=self.labels[index], index=index)


def read_labelled(choice: DataChoice, predictor: Predictor) -> LabelledData:
    """Read the data's test set, or all of the data if it has none and is new to the run."""
    folder, spec = predictor.folder, choice.dataset
    stored = folder.config()
    trained_on = stored["origin"].get("data")
    if spec["_target_"] != TARGET:
        dataset = load(spec, choice.data_dir)
        if dataset.identity == trained_on:
            return _test_set(dataset).capped(choice.own_cap)
        if not choice.other:
            log.warning("The data is not exactly that which run %s was trained on.", folder.id)
        for level, message in dataset.notes:
            log.log(level, "%s", message)
        data = _test_set(dataset)
    elif own := _own_files(choice, trained_on, stored["dataset"]["_target_"] == TARGET):
        return _test_set(own).capped(choice.own_cap)
    elif not choice.other:
        raise UserError(
            f"{spec['path']} has changed since run {folder.id} was trained on it, so the run's "
            "test set cannot be told from its training set. Give dataset.path=PATH, with the "
            "earlier data or with examples that the run has not seen."
        )
    else:
        data = _other_files(choice, predictor)
        if data.whole and Path(spec["path"]) == Path(stored["dataset"].get("path", "")):
            log.warning(
                "Run %s was trained on an earlier %s. Any example that it has seen makes the "
                "error too low.",
                *(folder.id, spec["path"]),
            )
    data = data.capped(choice.other_cap)
    return replace(data, x=_converted(data, predictor))


def _test_set(dataset: Dataset) -> LabelledData:
    images = dataset.images
    where = dataset.identity if dataset.official else images.location or "the data"
    labels = np.array(images.classes)[images.y_test]
    return LabelledData(images.x_test, labels, where, identity=dataset.identity)


def _own_files(choice: DataChoice, trained_on: str, possible: bool) -> Dataset | None:
    """Load the user's files if they hold the data that the run was trained on, wherever it is."""
    dataset = None
    if not choice.other:
        try:
            dataset = load(choice.dataset, None)
        except UserError as error:
            raise UserError(
                f"The run's own data cannot be read. If it has moved, give dataset.path=PATH. "
                f"{error}"
            ) from error
    elif possible:
        with holding_notes(), suppress(UserError):  # other data need not be fit to train on
            dataset = load(choice.dataset, None)
    return dataset if dataset and dataset.identity == trained_on else None


def _other_files(choice: DataChoice, predictor: Predictor) -> LabelledData:
    spec, path = choice.dataset, Path(choice.dataset["path"]).expanduser()
    kind, used = kind_of(path), {"dataset", "dataset.path"}
    if kind == "npz":
        used |= {"dataset.size"}
    elif kind == "table":
        used |= {"dataset.label"}
        used |= set() if predictor.classifier.table else {"dataset.shape", "dataset.ignore"}
    for key in sorted(choice.typed - used):
        log.warning("%s has no effect: the run itself decides how %s is read.", key, path)
    if kind == "folder":
        return _pictures(path, predictor)
    if kind == "table":
        return _table(path, spec, predictor)
    x, labels, whole = npz_test_set(path, spec.get("size"))
    return LabelledData(x, labels, str(path), whole)


def _table(path: Path, spec: dict[str, Any], predictor: Predictor) -> LabelledData:
    """Read a table by the run's column names, or as images of `dataset.shape` if it has none."""
    trained = predictor.folder.config()["dataset"]
    label = spec.get("label") if spec.get("label") != trained.get("label") else None
    if predictor.classifier.table:
        rows = predictor.read_table(path, labelled=True, label=label and str(label))
        assert rows.labels is not None
        return LabelledData(rows.x, rows.labels, str(path), whole=True)
    if "shape" not in spec:
        raise UserError(
            f"{path}: is a table, but run {predictor.folder.id} takes images. If the rows are "
            "images, give their shape, as in 'dataset.shape=[28,28]'."
        )
    from repro.data.formats.table import image_rows  # imports pandas

    ignore, shape = table_settings(spec.get("ignore"), spec["shape"])
    return LabelledData(
        *image_rows(path, label and str(label), ignore, shape), str(path), whole=True
    )


def _pictures(root: Path, predictor: Predictor) -> LabelledData:
    """Read class folders, and prepare each picture as `repro predict` does."""
    if len(predictor.classifier.input_shape) == 1:
        raise UserError(f"{root}: is a folder, but run {predictor.folder.id} takes a .csv file.")
    listing = list_pictures(root)
    files, faults = listing.test or listing.train, list(listing.faults)
    check_size((len(files), *predictor.classifier.input_shape), root)
    pixels, labels, doubts = [], [], []
    for file in with_progress(files, "Reading pictures", len(files)):
        try:
            picture, warning = predictor.prepare(file.path)
        except UserError as error:
            if file.required:
                faults.append(str(error))
            else:
                log.warning("Skipped %s", error)
            continue
        pixels.append(picture)
        labels.append(file.label)
        if warning:
            doubts.append(f"{file.path}: {warning.partition(' Try it')[0]}")
    if faults or not pixels:
        raise refusal(faults or [f"{root}: none of its files is a readable picture."])
    if doubts:
        log.warning(
            "`repro predict` warns of %s among %s, such as %s",
            *(counted(len(doubts), "picture"), f"{len(pixels):,}", doubts[0]),
        )
    return LabelledData(np.stack(pixels), np.array(labels), str(root), whole=not listing.test)


def _converted(data: LabelledData, predictor: Predictor) -> np.ndarray:
    """Convert images to the network's colours and size, with a warning."""
    shape, given = predictor.classifier.input_shape, data.x.shape[1:]
    if given == shape:
        return data.x
    sizes = (
        f"{data.where} has examples of {' x '.join(map(str, given))}, but run "
        f"{predictor.folder.id} takes {' x '.join(map(str, shape))}"
    )
    if len(given) != 3 or len(shape) != 3 or not {given[0], shape[0]} <= {1, 3}:
        raise UserError(f"{sizes}. Choose data of the kind that it was trained on.")
    check_size((len(data.x), *shape), data.where)
    log.warning("%s, so they are converted.", sizes)
    x = torch.tensor(data.x)
    if given[0] > shape[0]:
        x = (x * torch.tensor(_LUMA)[:, None, None]).sum(1, keepdim=True)
    x = torch.nn.functional.interpolate(x, shape[1:], mode="bilinear", antialias=True)
    return x.expand(-1, *shape).contiguous().numpy()
