"""How the commands scale with the number of runs: python scripts/bench_runs.py [COUNT ...]

A sweep of 200 tiny runs is really trained. The larger folders hold copies of those runs, each with
a seed of its own and as many rows as a run of Table 1.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from repro.compose.composer import Composer
from repro.compose.overrides import expand
from repro.runs.store import Store
from repro.text import columns
from repro.training.lifecycle import train
from repro.training.preparation import resolve_config

SWEEP = ["budget=smoke", "architecture.width=8", "optimizer.lr=0.01,0.03,0.1,0.3", "seed=range(50)"]
ROWS = 350


def seconds(*arguments: str) -> str:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "repro", *arguments], check=True, capture_output=True)
    return f"{time.perf_counter() - started:.2f}"


def multiply(sweep: Store, copies: Store, count: int) -> None:
    runs = sweep.runs()
    for run in runs:
        run.folder.write_rows(list(islice(cycle(run.folder.rows()), ROWS)))
    for seed, run in zip(range(count), cycle(runs)):
        folder = copies.folder(f"{seed:012x}")
        shutil.copytree(run.folder.path, folder.path, copy_function=os.link)
        config = (folder / "config.yaml").read_text()
        (folder / "config.yaml").unlink()
        (folder / "config.yaml").write_text(
            config.replace(f"seed: {run.config['seed']}\n", f"seed: {seed}\n")
        )


def main(counts: list[int]) -> None:
    os.environ["WANDB_MODE"] = "disabled"
    with tempfile.TemporaryDirectory() as scratch:
        sweep, composer = Store(Path(scratch, "sweep")), Composer()
        overrides = [*SWEEP, f"output_dir={sweep.root}"]
        for job, _ in expand(overrides):
            train(resolve_config(composer.config(job)))
        rows = [["repro --help", "", seconds("--help")]]
        rows.append(["repro train -m, all finished", "200", seconds("train", "-m", *overrides)])
        for count in counts:
            multiply(sweep, copies := Store(Path(scratch, str(count))), count)
            for command in ("runs", "report"):
                rows.append(
                    [f"repro {command}", str(count), seconds(command, f"output_dir={copies.root}")]
                )
    print(columns(["command", "runs", "seconds"], rows))


if __name__ == "__main__":
    main([int(override) for override in sys.argv[1:]] or [1000, 10_000])
