"""Writes a trained network as a torch.export program, which loads without this package."""

import io
import json
from dataclasses import dataclass
from pathlib import Path

import torch

from repro.files import write_file
from repro.inference.classifier import Classifier
from repro.nn import fast_paths
from repro.runs.folder import RunFolder


@dataclass(frozen=True)
class Exported:
    path: Path
    input_shape: tuple[int, ...]  # of one image


def export(folder: RunFolder, path: Path | None = None) -> Exported:
    """Write a run's network to `path`, or else to model.pt2 in its folder.

    The program takes a batch of any size, and holds the class names in its file classes.json.
    """
    classifier = Classifier.load(folder).requires_grad_(False)
    example = torch.zeros(2, *classifier.input_shape)  # an example of 1 would fix the batch size
    with fast_paths(False):
        program = torch.export.export(
            classifier, (example,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}]
        )
    buffer = io.BytesIO()
    torch.export.save(program, buffer, extra_files={"classes.json": json.dumps(classifier.classes)})
    path = path or folder / "model.pt2"
    write_file(path, buffer.getbuffer())
    return Exported(path, classifier.input_shape)
