"""Coarse-to-fine random search, on validation data alone. The same command resumes it.

With no range given it searches the rate, its decay, the L2 penalty and dropout.

  repro search experiment=mnist_mlp
  repro search 'optimizer.lr=tag(log,interval(0.01,1))' architecture.pieces=2,3,5 seed=0,1

Ranges: interval(a,b), tag(log,interval(a,b)), int(interval(a,b)), or a list a,b,c.
Several seeds repeat each trial. Keys under `search.` set the stages: conf/search/default.yaml.
"""

import argparse
import json
import logging
import math

from repro.cli.arguments import add_config_arguments
from repro.compose.composer import Composer
from repro.compose.overrides import command_line, expand, is_for_hydra, key_of, parse
from repro.compose.ranges import format_override, parse_range
from repro.errors import UserError
from repro.launch.job import Job
from repro.launch.sweeper import Sweeper
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.studies import search
from repro.studies.search import RATE, Interval, Search, SearchTrial, Space, Stage, Values
from repro.studies.sweep import Point, Sweep
from repro.text import columns, percent

log = logging.getLogger(__name__)


class _Unfinished(Exception):
    """A stage cannot be judged while one of its trials is missing."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)


def run(args: argparse.Namespace) -> int:
    searcher = Searcher(Composer(args.config_dir), args.overrides)
    try:
        best = searcher.search()
    except _Unfinished as unfinished:
        return int(unfinished.args[0])
    for key, end in search.edges(searcher.limits, best.values).items():
        log.warning(
            "The best %s, %s, lies at the %s edge of its range. Widen it.",
            key,
            best.values[key],
            end,
        )
    options = ["--config-dir", str(args.config_dir)] if args.config_dir else []
    winner = command_line("train", [*options, *searcher.fixed, *searcher.words(best.values)])
    searcher.record(winner)
    print(f"The best validation error is {percent(best.error)}. This trains the winner:\n{winner}")
    return 0


class Searcher:
    def __init__(self, composer: Composer, typed: list[str]) -> None:
        self.composer, self.typed, self.sweeper = composer, typed, Sweeper(composer, typed)
        own = [word for word in typed if key_of(word).split(".")[0] == "search"]
        self.settings = Search.parse(composer.group("search", own), "search")
        words = [word for word in typed if word not in own and not is_for_hydra(word)]
        swept = [word for word in words if parse(word, sweeping=True).is_sweep_override()]
        self.fixed = [word for word in words if word not in swept]
        self.seeds = [job for job, _ in expand([w for w in swept if key_of(w) == "seed"])]
        self.base = composer.config(self.fixed)

        ranges = [word for word in swept if key_of(word) != "seed"]
        if not ranges:
            defaults = [*self.settings.space, self.settings.decay.get(self.base.schedule.target)]
            ranges = [w for w in defaults if w and key_of(w) not in map(key_of, self.fixed)]
        if not ranges:
            raise UserError("There is nothing to search. Give a range: 'KEY=interval(A,B)'.")
        self.spelling = {key_of(word): word.partition("=")[0] for word in ranges}  # keeps a +
        self.limits: Space = {key_of(word): parse_range(word) for word in ranges}
        self.name = f"search-{digest([sorted(words), self.settings.dump()])[:6]}"
        self.points: list[Point] = []

    def search(self) -> SearchTrial:
        settings, space = self.settings, dict(self.limits)
        for end in (0, -1):  # a range that leaves what a key allows is refused before any trial
            corner = {
                k: [r.low, r.high][end] if isinstance(r, Interval) else r[end]
                for k, r in space.items()
            }
            self.sweeper.job(self.composer.config([*self.fixed, *self.words(corner)]), corner)

        if settings.rate_stage and isinstance(rates := space.get(RATE), Interval):
            trials = self._stage(
                0, settings.rate_stage, search.rates_to_probe(rates, settings.rate_stage.trials)
            )
            space[RATE] = rates = search.usable_rates(rates, trials)
            print(f"Going on with rates from {rates.low:g} to {rates.high:g}.\n")

        best: SearchTrial | None = None
        for number, stage in enumerate(settings.stages, 1):
            if best:
                space = search.narrowed(space, self.limits, best.values, settings.shrink)
            drawn = search.draw(space, stage.trials, settings.seed, number)
            trials = self._stage(number, stage, [best.values, *drawn[1:]] if best else drawn)
            best = min(trials, key=lambda trial: trial.error)
            if math.isinf(best.error):
                raise UserError(f"Every trial of stage {number} diverged. Search lower rates.")
        assert best is not None
        return best

    def words(self, values: Values) -> list[str]:
        return [f"{self.spelling[key]}={format_override(value)}" for key, value in values.items()]

    def record(self, winner: str | None = None) -> None:
        command = command_line("search", self.typed)
        sweep = Sweep(name=self.name, command=command, points=self.points, winner=winner)
        sweep.save(Store(self.base.output_dir))

    def _stage(self, number: int, stage: Stage, candidates: list[Values]) -> list[SearchTrial]:
        candidates = list({json.dumps(values): values for values in candidates}.values())
        print(f"Stage {number}: {len(candidates)} trials of up to {stage.epochs} epoch(s).")
        repeats = [[self._job(values, seed, stage) for seed in self.seeds] for values in candidates]
        jobs = [job for trial in repeats for job in trial]
        self.sweeper.run(jobs)
        self.points += [Point(id=job.folder.id, values=job.values, stage=number) for job in jobs]
        self.record()
        if status := self.sweeper.summarise(jobs):
            raise _Unfinished(status)

        trials = []
        for values, trial in zip(candidates, repeats, strict=True):
            results = [job.folder.result() for job in trial]
            errors = [r["valid_error"] if r["status"] == "completed" else math.inf for r in results]
            trials.append(SearchTrial(values, sum(errors) / len(errors)))
        rows = [
            [
                *trial.values.values(),
                "diverged" if math.isinf(trial.error) else percent(trial.error),
            ]
            for trial in sorted(trials, key=lambda trial: trial.error)
        ]
        print(f"\n{columns([*candidates[0], 'valid'], rows)}\n")
        return trials

    def _job(self, values: Values, seed: list[str], stage: Stage) -> Job:
        caps = self.base.trainer
        fixed = [word for word in self.fixed if key_of(word).split(".")[0] != "protocol"]
        config = self.composer.config([*fixed, *self.words(values), *seed, "protocol=holdout"])
        config = config.replace(
            "trainer",
            score_test=False,
            max_epochs=min(filter(None, (stage.epochs, caps.max_epochs))),
            max_examples=min(filter(None, (stage.examples, caps.max_examples)), default=None),
        )
        return self.sweeper.job(
            config.replace("wandb", group=config.wandb.group or self.name), values
        )
