"""Tells whether a picture is unlike a run's training data, by a few statistics of its pixels."""

from dataclasses import dataclass

import numpy as np

from repro.data.pictures import read_picture
from repro.files import write_json
from repro.runs.folder import RunFolder, Unreadable

FILE = "pixel_ranges.json"
_SAMPLE_VALUES = 2**22  # at most this many pixel values of the training set are measured
_FEWEST_IMAGES = 5  # fewer say too little about the range
_TOLERANCE = 8  # grey levels
_WORDS = {  # what a picture is when a statistic is too low, and when it is too high
    "brightness": ("is darker", "is brighter"),
    "contrast": ("has less contrast", "has more contrast"),
    "border": ("has a darker background", "has a lighter background"),
    "colour": ("has less colour", "has more colour"),
    "detail": ("is smoother", "is noisier"),
}


@dataclass(frozen=True)
class PixelRanges:
    """The lowest and highest value of each statistic, over `count` images."""

    count: int
    ranges: dict[str, tuple[float, float]]

    @classmethod
    def measure(cls, images: np.ndarray) -> "PixelRanges":
        """Measure a random sample of images of shape (N, channels, height, width)."""
        if images.ndim != 4:  # rows of features have no pixels
            return cls(0, {})
        count = min(len(images), max(_SAMPLE_VALUES // images[0].size, 100))
        sample = images[np.random.default_rng(0).choice(len(images), count, replace=False)]
        found = _statistics(sample).items()
        return cls(count, {name: (float(v.min()), float(v.max())) for name, v in found})

    def save(self, folder: RunFolder) -> None:
        if self.count:
            write_json(folder / FILE, {"count": self.count, "ranges": self.ranges})

    @classmethod
    def load(cls, folder: RunFolder, shape: tuple[int, ...]) -> "PixelRanges | None":
        """Read the ranges that the run recorded, or else estimate them from its mistakes.png.

        Returns None if the run has neither.
        """
        if (stored := folder.read_json(FILE)) is not None:
            try:
                pairs = [(name, *stored["ranges"][name]) for name in _WORDS]
                return cls(int(stored["count"]), {n: (float(a), float(b)) for n, a, b in pairs})
            except (KeyError, TypeError, ValueError) as error:
                raise Unreadable(f"{folder / FILE} is damaged ({error!r}).") from error
        mistakes = (folder.read_json("evaluation.json") or {}).get("mistakes")
        if not mistakes or not (folder / "mistakes.png").exists():
            return None
        strip = read_picture(folder / "mistakes.png", (shape[1], shape[2] * len(mistakes)))
        return cls.measure(np.stack(np.split(strip, len(mistakes), axis=2)))

    def differences(self, image: np.ndarray) -> list[str]:
        """List how an image of shape (channels, height, width) lies outside the ranges."""
        if self.count < _FEWEST_IMAGES:
            return []
        found = []
        for name, (value,) in _statistics(image[None]).items():
            low, high = self.ranges[name]
            margin = _TOLERANCE + (high - low) * 12 / self.count  # a few images span too little
            if not low - margin <= value <= high + margin:
                found.append(_WORDS[name][int(value > high)])
        return found


def _statistics(images: np.ndarray) -> dict[str, np.ndarray]:
    """Compute each statistic for each image, in grey levels."""
    x = images.astype(np.float32)
    grey = x.mean(1)
    border = np.concatenate([grey[:, 0], grey[:, -1], grey[:, :, 0], grey[:, :, -1]], axis=1)
    steps = np.diff(grey, axis=2, prepend=grey[:, :, :1])
    return {
        "brightness": grey.mean((1, 2)),
        "contrast": grey.std((1, 2)),
        "border": border.mean(1),
        "colour": np.ptp(x, axis=1).mean((1, 2)),
        "detail": np.abs(steps).mean((1, 2)),
    }
