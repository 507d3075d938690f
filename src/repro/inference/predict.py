"""Classifies picture files, and the rows of tables, with a trained network."""

import logging
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from PIL import ExifTags, Image

from repro.data.formats.npz_pixels import resized
from repro.data.notes import counted
from repro.data.pictures import read_picture
from repro.errors import UserError
from repro.files import TABLES, unwritable
from repro.inference import digits
from repro.inference.classifier import Classifier
from repro.inference.pixel_ranges import PixelRanges
from repro.runs.folder import RunFolder

if TYPE_CHECKING:
    from repro.data.formats.table import Rows

log = logging.getLogger(__name__)

BATCH = 250  # as when a run is scored, so that its test error comes out the same
_MNIST = "mnist", "mnist_sample"  # as a config's `origin.data` names them


@dataclass(frozen=True)
class Prediction:
    ranked: list[tuple[str, float]]  # every class with its probability, most probable first
    pixels: np.ndarray  # what the network was given: (channels, height, width), or features
    warning: str  # why the answer is not to be trusted, or else empty
    row: int | None = None  # of a table, counted from 1
    id: str | None = None  # the row's cell in the table's id column

    def save_input(self, path: Path) -> None:
        """Write what the network was given as a PNG file."""
        pixels = self.pixels[0] if len(self.pixels) == 1 else self.pixels.transpose(1, 2, 0)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels.round().astype(np.uint8)).save(path, "PNG")
        except OSError as error:
            raise unwritable(path, error, "--save-inputs") from error


class Predictor:
    """Prepares pictures for a run's network, and classifies them.

    With `prepare="digit"` a picture is prepared as MNIST was, and with "resize" it is only
    converted to the network's size and colours. "auto" is "digit" for a network trained on MNIST.
    """

    def __init__(self, folder: RunFolder, prepare: str = "auto") -> None:
        self.folder, self.classifier = folder, Classifier.load(folder)
        config, shape = folder.config(), self.classifier.input_shape
        on_mnist = config["origin"].get("data") in _MNIST
        self._as_digit = prepare == "digit" or (prepare == "auto" and on_mnist)
        if self._as_digit and shape != (1, digits.FIELD, digits.FIELD):
            raise UserError(
                f"--prepare digit makes images of 1 x 28 x 28, but run {folder.id} takes "
                f"{' x '.join(map(str, shape))}. Leave that option out."
            )
        # Training resizes picture files with a Lanczos filter, and arrays with a bilinear one.
        dataset = config["dataset"]
        from_arrays = str(dataset.get("path")).lower().endswith((".npz", *TABLES))
        self._bilinear = from_arrays and dataset.get("size") is not None
        try:
            self._ranges = PixelRanges.load(folder, shape)
        except UserError as error:
            log.warning("%s Pictures are not compared with the training data.", error)
            self._ranges = None

    def __call__(self, path: Path, invert: bool = False) -> Prediction:
        """Classify a picture. `invert` swaps dark and light. Raises UserError if unreadable."""
        pixels, warning = self.prepare(path, invert)
        return Prediction(self._rank(pixels[None], path)[0], pixels, warning)

    def classify_rows(self, path: Path, invert: bool = False) -> list[Prediction]:
        """Classify each row of a table. Raises UserError if it is unreadable or lacks a column."""
        rows = self.read_table(path)
        x = 255 - rows.x if invert else rows.x
        return [
            Prediction(ranked, x[i], rows.warnings[i], i + 1, rows.ids[i] if rows.ids else None)
            for i, ranked in enumerate(self._rank(x, path))
        ]

    def read_table(self, path: Path, labelled: bool = False, label: str | None = None) -> "Rows":
        """Read the columns that the network was trained on, and with `labelled` the labels."""
        from repro.data.formats.table import read_rows  # imports pandas

        if self.classifier.table is None:
            raise UserError(f"{path}: is a table, but run {self.folder.id} takes pictures.")
        rows = read_rows(path, self.classifier.table, labelled, label)
        if far := [(row, text) for row, text in enumerate(rows.warnings, 1) if text]:
            others = f" The same goes for {counted(len(far) - 1, 'more row')}." * (len(far) > 1)
            log.warning("%s: row %d: %s%s", path, *far[0], others)
        return rows

    def prepare(self, path: Path, invert: bool = False) -> tuple[np.ndarray, str]:
        """Turn a picture into the network's input. Also returns a warning, which may be empty."""
        if len(self.classifier.input_shape) == 1:
            raise UserError(f"{path}: run {self.folder.id} takes a table. Name a .csv file.")
        if self._as_digit:
            return self._prepare_digit(path, invert)
        pixels = self._resize(path)
        pixels = 255 - pixels if invert else pixels
        return pixels, self._compare(pixels, invert)

    @torch.no_grad()
    def logits(self, x: np.ndarray, device: torch.device | str = "cpu") -> torch.Tensor:
        """Apply the network on `device` to any number of inputs. The logits are on the CPU."""
        classifier = self.classifier.to(device)
        batches = (torch.tensor(x[start : start + BATCH]) for start in range(0, len(x), BATCH))
        return torch.cat([classifier(batch.to(device)).cpu() for batch in batches])

    def _rank(self, x: np.ndarray, path: Path) -> list[list[tuple[str, float]]]:
        probabilities = self.logits(x).softmax(1)
        if not probabilities.isfinite().all():
            raise UserError(f"{path}: the network's output for it is not finite.")
        return [
            sorted(zip(self.classifier.classes, row, strict=True), key=lambda pair: -pair[1])
            for row in probabilities.tolist()
        ]

    def _prepare_digit(self, path: Path, invert: bool) -> tuple[np.ndarray, str]:
        height, width = _upright_size(path)
        scale = min(digits.LARGEST_SIDE / max(height, width), 1)
        size = max(round(height * scale), 1), max(round(width * scale), 1)
        digit = digits.prepare_digit(read_picture(path, size, grey=True)[0], invert)
        warning = digit.doubt and f"{digit.doubt}. The network expects one handwritten digit."
        return digit.pixels[None], warning

    def _resize(self, path: Path) -> np.ndarray:
        channels, height, width = shape = self.classifier.input_shape
        size = _upright_size(path) if self._bilinear else (height, width)
        pixels = read_picture(path, size, grey=channels == 1)
        if self._bilinear:  # `dataset.size` makes squares
            pixels = resized(pixels[None].copy(), height, str(path))[0]
        return np.broadcast_to(pixels, shape)

    def _compare(self, pixels: np.ndarray, invert: bool) -> str:
        """Say how the pixels are unlike the training data, or return an empty string."""
        if self._ranges is None or not (differences := self._ranges.differences(pixels)):
            return ""
        warning = f"it is unlike the training images: it {' and '.join(differences)}."
        if self._ranges.differences(255 - pixels):
            return warning
        return f"{warning} Try it {'without' if invert else 'with'} --invert."


def _upright_size(path: Path) -> tuple[int, int]:
    """Read a picture's height and width, as they are once it is turned upright."""
    size = 1, 1  # if the file is unreadable, `read_picture` goes on to say why
    with suppress(Exception), warnings.catch_warnings(action="ignore"), Image.open(path) as file:
        size = file.height, file.width
        # Pillow itself gives a TIFF's size upright. Orientations 5 to 8 are quarter turns.
        if file.format != "TIFF" and file.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8):
            size = file.width, file.height
    return size
