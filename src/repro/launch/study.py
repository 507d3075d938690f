"""Trains the runs that a study or a suite of studies lacks, and judges its claims."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repro.compose.composer import Composer
from repro.compose.hydra_section import LAUNCHER
from repro.compose.hydra_settings import HydraSettings
from repro.compose.overrides import is_for_hydra, key_of, take
from repro.compose.study_files import load_studies, load_study
from repro.config.run import RunConfig
from repro.errors import DataMissing, UserError
from repro.launch.cost import announce_cost
from repro.launch.job import Job
from repro.launch.planning import PlannedStudy, make_plan
from repro.launch.sweeper import Summary, Sweeper
from repro.report.grid_edges import edge_warnings
from repro.report.verdicts import Findings
from repro.report.wandb_study import log_study
from repro.report.write import write_report
from repro.runs.store import Store
from repro.studies.checks import check_study
from repro.studies.plan import saved_plans
from repro.studies.spec import Study, Suite
from repro.tracking.wandb_logger import settings_of

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrialState:
    """One line of a dry run: a run or toy problem, and how far it has got."""

    study: str
    arm: str
    seed: int
    id: str
    state: str
    point: dict[str, Any]


@dataclass(frozen=True)
class StudyResult:
    findings: list[Findings]  # one for a study, and one for each member of a suite
    is_suite: bool
    missing_data: list[str]  # the members that were left out because their data is missing
    summary: Summary | None  # None if there are only toy problems
    page: Path


class StudyRunner:
    """Plans a study or a suite. Nothing is written until `run` is called.

    With `dry_run` nothing is downloaded either, and only `trials` and `announce_cost` may be used.
    """

    def __init__(
        self, composer: Composer, name: str, overrides: Sequence[str], dry_run: bool = False
    ) -> None:
        self.is_suite = isinstance(load_study(composer, name), Suite)
        members = _members(composer, name)
        for member, study in members.items():
            composer.warn(check_study(member, study))
        self.known = load_studies(composer)  # for the report
        for_hydra = _launcher_overrides(HydraSettings(composer), members.values(), overrides)
        self.sweeper = Sweeper(composer, for_hydra, dry_run)
        self.studies, self.missing_data = _plan(name, members, list(overrides), self.sweeper)
        self.jobs: list[Job] = [job for study in self.studies for job in study.jobs]
        for_runs = take([o for o in overrides if not is_for_hydra(o)], "seeds")[1]
        # Any job's config has the settings of the whole command, such as output_dir and force.
        self.config: RunConfig = self.jobs[0].config if self.jobs else composer.config(for_runs)
        self.store = Store(self.config.output_dir)

    def trials(self) -> Iterator[TrialState]:
        for study in self.studies:
            plan, jobs, toys = study.plan, iter(study.jobs), iter(study.toys)
            for trial in plan.slots:
                if plan.study.arms[trial.arm].toy:
                    toy = next(toys)
                    trial_id = toy.id
                    state = "completed" if toy.is_done(self.store) else "not started"
                else:
                    job = next(jobs)
                    trial_id = job.folder.id
                    lacks_measurement = job.status == "completed" and not job.done
                    state = "to be measured" if lacks_measurement else job.status
                yield TrialState(plan.name, trial.arm, trial.seed, trial_id, state, trial.point)

    def announce_cost(self) -> None:
        announce_cost(self.jobs, self.sweeper.launcher.on_cluster)

    def run(self) -> StudyResult:
        """Train what is missing, write the report, and log any new findings to W&B."""
        self._save_plans()
        self.announce_cost()
        toys = [toy for study in self.studies for toy in study.toys]
        new_toys = [toy for toy in toys if self.config.force or not toy.is_done(self.store)]
        if new_toys:
            log.info("Solving %d toy problems.", len(new_toys))
        for toy in new_toys:
            toy.run(self.store)
        summary = self.sweeper.run(self.jobs) if self.jobs else None

        report = write_report(self.store, self.known)
        findings = [report.studies[study.plan.name] for study in self.studies]
        for study, found in zip(self.studies, findings, strict=True):
            for warning in edge_warnings(found.results):
                log.warning("%s", warning)
            is_new = any(job.outcome for job in study.jobs) or any(
                t in new_toys for t in study.toys
            )
            if is_new and not self.sweeper.launcher.signal:
                log_study(found, self.store, settings_of(self.config))
        return StudyResult(findings, self.is_suite, self.missing_data, summary, report.page)

    def _save_plans(self) -> None:
        saved = saved_plans(self.store)
        for plan in (study.plan for study in self.studies):
            if (before := saved.get(plan.name)) and plan.changes and not before.changes:
                log.info("This takes the place of %s in the report. To bring it back:", plan.name)
                log.info("  %s", before.command)
            plan.save(self.store)


def _members(composer: Composer, name: str) -> dict[str, Study]:
    """Load the studies of a suite, or else the one study of this name."""
    requested, members = load_study(composer, name), {}
    if isinstance(requested, Study):
        return {name: requested}
    for member in requested.studies:
        if not isinstance(study := load_study(composer, member), Study):
            raise UserError(
                f"study {name}: '{member}' is a list of studies. Name its members in its place."
            )
        members[member] = study
    return members


def _launcher_overrides(
    hydra: HydraSettings, studies: Iterable[Study], overrides: Sequence[str]
) -> list[str]:
    """Gather what is asked of Hydra by the arms' files, the studies' overrides and the user's."""
    typed = take(overrides, "seeds")[1]
    arms = [[*s.overrides, *arm.overrides] for s in studies for arm in s.trained_arms.values()]
    sections = [hydra.section([*own, *typed]) for own in arms]
    if any(section.params for section in sections):
        log.warning("A study does not use hydra.sweeper.params. Give an arm `vary` in its place.")
    listed = dict.fromkeys(override for own in arms for override in own if is_for_hydra(override))
    if LAUNCHER in map(key_of, typed):  # it replaces the study's launcher, with its settings
        listed = {}
    return hydra.launcher_overrides([*listed, *typed], sections)


def _plan(
    name: str, members: dict[str, Study], overrides: list[str], sweeper: Sweeper
) -> tuple[list[PlannedStudy], list[str]]:
    """Plan a study or each member of a suite. Also returns the members whose data is missing."""
    if name in members:
        return [make_plan(name, members[name], overrides, sweeper)], []
    planned, missing_data = [], []
    for member, study in members.items():
        try:
            planned.append(make_plan(member, study, overrides, sweeper))
        except DataMissing as missing:
            log.warning("%s is left out. %s", member, " ".join(str(missing).split()))
            missing_data.append(member)
    if not planned:
        raise UserError(f"study {name}: none of its studies has its data.")
    return planned, missing_data
