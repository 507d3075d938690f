"""Measure the time and peak memory to prepare synthetic SVHN files and make 200 updates (Linux).

python scripts/bench_svhn.py 0.1 1      # shares of the real size; 1 needs 4 GB of disk
"""

import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from scipy.io import savemat

from repro.text import columns

COUNTS = {"train": 73_257, "extra": 531_131, "test": 26_032}
UPDATES = 200


def write_files(folder: Path, share: float) -> None:
    generator = np.random.default_rng(0)
    for name, count in COUNTS.items():
        size = round(count * share)
        x = generator.integers(256, size=(size, 3, 32, 32), dtype=np.uint8).T
        y = generator.integers(1, 11, size=(size, 1), dtype=np.uint8)
        savemat(folder / f"{name}_32x32.mat", {"X": x, "y": y})


def prepare_and_train(folder: Path) -> list[str]:
    from repro.compose.composer import Composer
    from repro.training import hardware
    from repro.training.loop import Trainer
    from repro.training.preparation import prepare_data, resolve_config
    from repro.training.protocols import Phase, next_phase
    from repro.training.randomness import shuffled

    os.environ["REPRO_CACHE_DIR"] = str(folder / "cache")
    started = time.perf_counter()
    config = resolve_config(
        Composer().config(["experiment=svhn", f"data_dir={folder}", f"output_dir={folder}"])
    )
    data = prepare_data(config)
    prepared = time.perf_counter()

    data.examples.x.max()  # a whole epoch would bring every image into memory
    trainer = Trainer(config, data)
    first = next_phase(config, data, [])
    examples = shuffled(first.train, 0)[: UPDATES * config.trainer.batch_size]
    with hardware.configured(config.trainer, data.device):
        trainer.training_pass(Phase(first.name, examples, first.schedule, limit=1))
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    speed = len(examples) / trainer.state.pass_seconds
    return [
        f"{len(data.examples.y):,}",
        f"{prepared - started:.1f}",
        f"{speed:.0f}",
        f"{peak / 1e9:.2f}",
    ]


def main(shares: list[float]) -> None:
    rows = []
    for share in shares:
        with tempfile.TemporaryDirectory() as scratch:
            write_files(Path(scratch), share)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rows.append(pool.submit(prepare_and_train, Path(scratch)).result())
    print(columns(["images", "preparation (s)", "images/s", "peak GB"], rows))


if __name__ == "__main__":
    main([float(word) for word in sys.argv[1:]] or [0.1, 1])
