"""Read the sample of MNIST that ships inside the package. scripts/cut_sample.py makes it."""

from pathlib import Path

import numpy as np

from repro.data.images import Images

SAMPLE = Path(__file__).with_name("mnist_sample.npz")


def mnist_sample() -> Images:
    with np.load(SAMPLE) as sample:
        return Images(
            sample["x_train"][:, None],
            sample["y_train"],
            sample["x_test"][:, None],
            sample["y_test"],
            classes=[str(digit) for digit in range(10)],
            location=str(SAMPLE),
            ordered=True,
        )
