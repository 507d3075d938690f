"""Cut the digits that ship inside the package: python scripts/cut_sample.py DATA_DIR."""

import sys

import numpy as np

from repro.compose.composer import Composer
from repro.data.formats.sample import SAMPLE
from repro.data.load import load


def cut(x: np.ndarray, y: np.ndarray, each: int) -> tuple[np.ndarray, np.ndarray]:
    """Take the first `each` images of every digit, shuffled so that the digits are mixed."""
    chosen = np.concatenate([np.flatnonzero(y == digit)[:each] for digit in range(10)])
    chosen = np.random.RandomState(0).permutation(chosen)
    return x[chosen, 0], y[chosen].astype(np.uint8)


def main(data_dir: str) -> None:
    mnist = load(Composer().config(["dataset=mnist"]).dataset.spec(), data_dir)
    if mnist.identity != "mnist":
        sys.exit("The sample is cut from the official MNIST only.")
    x_train, y_train = cut(mnist.images.x_train, mnist.images.y_train, 500)
    x_test, y_test = cut(mnist.images.x_test, mnist.images.y_test, 100)
    np.savez_compressed(SAMPLE, x_train=x_train, y_train=y_train, x_test=x_test, y_test=y_test)
    print(f"Wrote {SAMPLE}: {SAMPLE.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(sys.argv[1])
