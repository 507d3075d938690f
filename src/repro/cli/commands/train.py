"""Train one run, or with -m every combination of the values given.

A finished run is not trained again, and an interrupted one resumes.

  repro train experiment=mnist_mlp budget=quick
  repro train -m optimizer.lr=0.03,0.1 seed=0,1,2 hydra/launcher=joblib
"""

import argparse
import sys
import time

import yaml

from repro.cli.arguments import add_config_arguments, take_store
from repro.compose.composer import Composer
from repro.compose.overrides import command_line, expand, is_for_hydra, key_of
from repro.config.run import RunConfig
from repro.errors import UserError
from repro.report.compare import group_over_seeds, groups_text
from repro.runs.identity import digest
from repro.runs.measurement import Measurement
from repro.runs.store import Store
from repro.signals import TIME_LIMIT, Interrupted, time_limit
from repro.studies.sweep import Point, Sweep
from repro.text import printable, result_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="sweep over a,b,c and range(n)"
    )
    parser.add_argument(
        "--from", dest="earlier", metavar="RUN", help="start from a run's stored config"
    )
    parser.add_argument("--show", action="store_true", help="print the config and train nothing")


def run(args: argparse.Namespace) -> int:
    words, base = args.overrides, None
    if args.earlier:
        store, _ = take_store(words)
        base = store.find(args.earlier).config() | {"output_dir": str(store.root)}
    composer = Composer(args.config_dir, base)
    if args.show:
        print(
            yaml.safe_dump(composer.config(words).dump(exclude_unset=True), sort_keys=False), end=""
        )
        return 0
    # Hydra itself ignores a launcher without -m.
    if args.multirun or any(map(is_for_hydra, words)):
        return _sweep(composer, words)
    return _single(composer.config(words))


def _single(config: RunConfig) -> int:
    started = time.monotonic()
    from repro.training.diagnostics.probing import probe_ids
    from repro.training.lifecycle import (  # torch is slow to import; a typo need not wait
        folder_of,
        train,
    )
    from repro.training.preparation import resolve_config

    config = resolve_config(config)
    folder = folder_of(config)
    try:
        with time_limit(config.trainer.max_seconds, since=started):
            result = train(config)
    except Interrupted as stop:
        again = "The same command, less force=true," if config.force else "The same command"
        cause = " at trainer.max_time" if stop.signal == TIME_LIMIT else ""
        print(f"Stopped{cause} and saved. {again} resumes it: {folder.path}")
        return 128 + stop.signal
    if result["status"] == "failed":
        print(f"Error: {result['message']}\nThe run failed. See {folder.log}", file=sys.stderr)
        return 1
    for name, probe_id in probe_ids(config).items():
        if found := Measurement.read(folder.probe(probe_id)):
            numbers = ", ".join(f"{key} {value:.5g}" for key, value in found.numbers.items())
            print(
                printable(f"Probe {name}: {numbers or 'series only'}; see probes/{probe_id}.json")
            )
    for advice in result.get("advice", []):
        print(printable(advice))
    print(printable(f"Run {result_text(result)} Its folder is {folder.path}"))
    return 0


def _sweep(composer: Composer, words: list[str]) -> int:
    from repro.launch.sweeper import Sweeper

    sweeper, jobs = Sweeper(composer, words), []
    combinations = expand([word for word in words if not is_for_hydra(word)])
    if not combinations:
        raise UserError("The sweep is empty: one of its ranges has no values.")
    # A sweep keeps its name, and so its record and its W&B group, when reordered or widened.
    first, swept = combinations[0]
    name = "sweep-" + digest(sorted(key_of(w) if key_of(w) in swept else w for w in first))[:6]
    for overrides, values in combinations:
        try:
            config = composer.config(overrides)
            jobs.append(
                sweeper.job(config.replace("wandb", group=config.wandb.group or name), values)
            )
        except UserError as error:
            job = " ".join(f"{key}={value}" for key, value in values.items())
            raise UserError(f"{error}\nNothing was started. The job was: {job}") from error

    def record() -> None:
        points = [Point(id=job.folder.id, values=job.values) for job in jobs]
        sweep = Sweep(name=name, command=command_line("train -m", words), points=points)
        sweep.save(Store(jobs[0].asked.output_dir))

    record()
    sweeper.run(jobs)
    record()  # a cluster's nodes may have chosen another precision, and so other ids
    runs = {run.id: (run, job.values) for job in jobs if (run := job.run)}
    print(f"\n{groups_text(group_over_seeds(runs.values()))}\n")
    return sweeper.summarise(jobs)
