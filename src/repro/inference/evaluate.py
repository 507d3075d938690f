"""Evaluates trained runs on labelled data, singly or as an ensemble. No run's folder is changed."""

import io
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from repro.config.run import run_name
from repro.data.notes import some
from repro.errors import UserError
from repro.files import write_file
from repro.inference.labelled_data import DataChoice, LabelledData, read_labelled
from repro.inference.metrics import ensemble_logits, metrics
from repro.inference.predict import Predictor
from repro.runs.folder import RunFolder

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Outputs:
    """The logits of one run, or of an ensemble."""

    runs: list[str]
    name: str
    classes: list[str]
    logits: np.ndarray  # (examples, classes)
    labels: np.ndarray  # indices into `classes`
    index: np.ndarray  # the place of each example in the data
    data: dict[str, Any]  # what the entry says about the data
    source: str  # is equal for runs that read the same data


def evaluate_runs(
    runs: Sequence[tuple[RunFolder, DataChoice]],
    device: torch.device,
    ensemble: bool = False,
    save_logits: Path | None = None,
) -> list[dict[str, Any]]:
    """Return an entry for each run, or one for their ensemble, as `repro eval` prints in JSON."""
    if save_logits and save_logits.exists() and (save_logits.parent / "metrics.jsonl").exists():
        raise UserError(f"--save-logits: {save_logits} is a file of a run. Choose another name.")
    outputs = [_run(folder, choice, device) for folder, choice in runs]
    if ensemble:
        logits = ensemble_logits(_stacked(outputs, "--ensemble"))
        members = [output.runs[0] for output in outputs]
        outputs = [replace(outputs[0], runs=members, name="ensemble", logits=logits)]
    if save_logits:
        _save(save_logits, outputs)
    return [
        {"id": None if ensemble else output.runs[0], "name": output.name, "runs": output.runs}
        | output.data
        | metrics(output.logits, output.labels, output.classes)
        for output in outputs
    ]


def _run(folder: RunFolder, choice: DataChoice, device: torch.device) -> _Outputs:
    predictor, config = Predictor(folder), folder.config()
    data, classes = read_labelled(choice, predictor), predictor.classifier.classes
    labels = _match_classes(data, classes, folder)
    logits = predictor.logits(data.x, device).numpy()
    if not np.isfinite(logits).all():
        raise UserError(f"The outputs of run {folder.id} on {data.where} are not all finite.")
    return _Outputs(
        runs=[folder.id],
        name=run_name(config),
        classes=classes,
        logits=logits,
        labels=labels,
        index=np.arange(len(labels)) if data.index is None else data.index,
        data={"data": data.where, "split": "all" if data.whole else "test"},
        source=data.source,
    )


def _match_classes(data: LabelledData, classes: list[str], folder: RunFolder) -> np.ndarray:
    """Turn the data's class names into indices of the network's outputs."""
    names, inverse = np.unique(data.labels, return_inverse=True)
    if unknown := [repr(name) for name in names.tolist() if name not in classes]:
        raise UserError(
            f"{data.where} has classes that run {folder.id} does not know: {some(unknown)}. "
            f"Classes are matched by name, and the run's are {some([*map(repr, classes)], 12)}. "
            "Rename those classes, or remove them."
        )
    return np.array([classes.index(name) for name in names.tolist()])[inverse]


def _stacked(outputs: list[_Outputs], flag: str) -> np.ndarray:
    """Stack logits as (runs, examples, classes), with the classes in the first run's order."""
    first = outputs[0]
    for other in outputs:
        pair = f"{flag}: runs {first.runs[0]} and {other.runs[0]}"
        if odd := sorted(set(first.classes) ^ set(other.classes)):
            raise UserError(f"{pair} have different classes: only one of them has {some(odd)}.")
        if other.source != first.source or not np.array_equal(other.index, first.index):
            raise UserError(
                f"{pair} are tested on different examples. Name data that neither was trained "
                "on, or give both the same trainer.max_examples."
            )
    return np.stack([o.logits[:, [*map(o.classes.index, first.classes)]] for o in outputs])


def _save(path: Path, outputs: list[_Outputs]) -> None:
    logits, first = _stacked(outputs, "--save-logits").astype(np.float32), outputs[0]
    buffer = io.BytesIO()
    np.savez(
        buffer,
        logits=logits if len(logits) > 1 else logits[0],
        labels=first.labels,
        index=first.index,
        classes=np.array(first.classes),
        runs=np.array([run for output in outputs for run in output.runs]),
    )
    write_file(path, buffer.getbuffer())
    log.info("Wrote the logits to %s", path)
