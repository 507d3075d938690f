"""Runs a coarse-to-fine random search, which sees only validation data."""

import json
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from repro.compose.composer import Composer
from repro.compose.hydra_section import is_for_sweep
from repro.compose.hydra_settings import HydraSettings
from repro.compose.overrides import (
    check_job_count,
    command_line,
    expand,
    is_for_hydra,
    key_of,
    parse,
)
from repro.compose.ranges import format_override, parse_range
from repro.errors import UserError
from repro.launch.job import Job
from repro.launch.sweeper import Summary, Sweeper
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.studies import search
from repro.studies.search import LR_KEY, Interval, Search, SearchTrial, Space, Stage, Values
from repro.studies.sweep import Point, Sweep

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StageResult:
    summary: Summary
    trials: list[SearchTrial]  # empty unless every job finished; a diverged one's error is infinite


@dataclass(frozen=True)
class SearchResult:
    stages: list[StageResult]
    best: SearchTrial | None = None  # None if the last of `stages` did not finish
    winner: str | None = None  # the command that trains the best values in full


def run_search(
    composer: Composer,
    overrides: Sequence[str],
    on_stage: Callable[[StageResult], object] = lambda _: None,
) -> SearchResult:
    """Run or resume a search. `on_stage` is called as each stage ends."""
    return _Searcher(composer, overrides, on_stage).run()


class _Searcher:
    def __init__(
        self,
        composer: Composer,
        overrides: Sequence[str],
        on_stage: Callable[[StageResult], object],
    ) -> None:
        self.composer = composer
        self.command, self.on_stage = command_line("search", overrides), on_stage
        for_search = [o for o in overrides if key_of(o).split(".")[0] == "search"]
        self.settings = Search.parse(composer.group("search", for_search), "search")
        for_runs = [o for o in overrides if o not in for_search and not is_for_hydra(o)]
        swept = [o for o in for_runs if parse(o, sweeping=True).is_sweep_override()]
        self.fixed = [o for o in for_runs if o not in swept]
        self.seeds = [seed for seed, _ in expand([o for o in swept if key_of(o) == "seed"])]
        self.base = composer.config(self.fixed)
        hydra = HydraSettings(composer)
        section = hydra.section([*self.fixed, *filter(is_for_sweep, overrides)])
        if section.params:
            log.warning("A search does not use hydra.sweeper.params. Give its ranges as overrides.")
        self.sweeper = Sweeper(composer, hydra.launcher_overrides(overrides, [section]))
        for stage in filter(None, (self.settings.rate_stage, *self.settings.stages)):
            check_job_count(stage.trials * len(self.seeds), "A stage of the search")

        ranges = [o for o in swept if key_of(o) != "seed"]
        if not ranges:
            defaults = [*self.settings.space, self.settings.decay.get(self.base.schedule.target)]
            ranges = [o for o in defaults if o and key_of(o) not in map(key_of, self.fixed)]
        if not ranges:
            raise UserError("There is nothing to search. Give a range: 'KEY=interval(A,B)'.")
        self.typed_keys = {key_of(o): o.partition("=")[0] for o in ranges}  # with any leading +
        self.limits: Space = {key_of(o): parse_range(o) for o in ranges}
        self.name = f"search-{digest([sorted(for_runs), self.settings.dump()])[:6]}"
        self.points: list[Point] = []
        self.stages: list[StageResult] = []

    def run(self) -> SearchResult:
        self._check_limits()
        if (best := self._find_best()) is None:
            return SearchResult(self.stages)
        for key, end in search.edges(self.limits, best.values).items():
            log.warning(
                "The best %s, %s, lies at the %s edge of its range. Widen the range.",
                key,
                best.values[key],
                end,
            )
        folder = self.composer.config_dir
        options = ["--config-dir", str(folder)] if folder else []
        winner = command_line("train", [*options, *self.fixed, *self._overrides(best.values)])
        self._save_record(winner)
        return SearchResult(self.stages, best, winner)

    def _check_limits(self) -> None:
        """Raise UserError before any trial if a range goes beyond what its key allows."""
        for end in (0, -1):
            corner = {
                key: [span.low, span.high][end] if isinstance(span, Interval) else span[end]
                for key, span in self.limits.items()
            }
            self._job(corner, [], self.settings.stages[0])

    def _find_best(self) -> SearchTrial | None:
        """Run the stages, each around the best trial so far. Returns None if one is unfinished."""
        settings, space = self.settings, dict(self.limits)
        if settings.rate_stage and isinstance(rates := space.get(LR_KEY), Interval):
            candidates = search.lrs_to_probe(rates, settings.rate_stage.trials)
            if not (trials := self._run_stage(0, settings.rate_stage, candidates)):
                return None
            space[LR_KEY] = rates = search.usable_lrs(rates, trials)
            log.info(
                "The search continues with learning rates from %g to %g.", rates.low, rates.high
            )

        best: SearchTrial | None = None
        for number, stage in enumerate(settings.stages, 1):
            if best:
                space = search.narrowed(space, self.limits, best.values, settings.shrink)
            drawn = search.draw(space, stage.trials, settings.seed, number)
            candidates = [best.values, *drawn[1:]] if best else drawn
            if not (trials := self._run_stage(number, stage, candidates)):
                return None
            best = min(trials, key=lambda trial: trial.error)
            if math.isinf(best.error):
                raise UserError(
                    f"Every trial of stage {number} diverged. Search lower learning rates."
                )
        return best

    def _run_stage(self, number: int, stage: Stage, candidates: list[Values]) -> list[SearchTrial]:
        candidates = list({json.dumps(values): values for values in candidates}.values())
        log.info("Stage %d: %d trials of up to %d epoch(s).", number, len(candidates), stage.epochs)
        repeats = [[self._job(values, seed, stage) for seed in self.seeds] for values in candidates]
        jobs = [job for trial in repeats for job in trial]
        summary = self.sweeper.run(jobs)
        self.points += [Point(id=job.folder.id, values=job.values, stage=number) for job in jobs]
        self._save_record()
        trials = [_trial(trial) for trial in repeats] if summary.finished else []
        self.stages.append(StageResult(summary, trials))
        self.on_stage(self.stages[-1])
        return trials

    def _job(self, values: Values, seed: list[str], stage: Stage) -> Job:
        limits = self.base.trainer
        fixed = [o for o in self.fixed if key_of(o).split(".")[0] != "protocol"]
        config = self.composer.config([*fixed, *self._overrides(values), *seed, "protocol=holdout"])
        config = config.replace(
            "trainer",
            score_test=False,
            max_epochs=min(filter(None, (stage.epochs, limits.max_epochs))),
            max_examples=min(filter(None, (stage.examples, limits.max_examples)), default=None),
        )
        config = config.replace("wandb", group=config.wandb.group or self.name)
        return self.sweeper.job(config, values)

    def _overrides(self, values: Values) -> list[str]:
        return [f"{self.typed_keys[key]}={format_override(v)}" for key, v in values.items()]

    def _save_record(self, winner: str | None = None) -> None:
        sweep = Sweep(name=self.name, command=self.command, points=self.points, winner=winner)
        sweep.save(Store(self.base.output_dir))


def _trial(repeats: list[Job]) -> SearchTrial:
    """Average the validation error of one setting over its seeds."""
    errors = [
        job.run.result["valid_error"] if job.run and job.status == "completed" else math.inf
        for job in repeats
    ]
    return SearchTrial(repeats[0].values, sum(errors) / len(errors))
