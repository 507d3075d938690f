"""Sends finished runs, verdicts and a dashboard to Weights & Biases."""

from collections.abc import Sequence
from dataclasses import dataclass

from repro.compose.composer import Composer
from repro.compose.overrides import key_of
from repro.compose.study_files import load_studies
from repro.config.run import RunConfig
from repro.errors import UserError
from repro.report.verdicts import Findings
from repro.report.wandb_study import log_study
from repro.report.write import write_report
from repro.runs.query import select
from repro.runs.store import Store
from repro.studies.plan import studies_by_run
from repro.tracking.wandb_logger import WandbLogger, choose_mode, is_uploaded, settings_of


@dataclass(frozen=True)
class Uploaded:
    runs: list[str]  # their ids
    studies: list[str]


def upload(composer: Composer, references: Sequence[str], overrides: Sequence[str]) -> Uploaded:
    """Send the runs that `references` name, or else every run and every study's verdicts.

    A run that W&B already has is sent again only if it is named, or if the overrides name a project
    or an entity. Raises UserError if anything fails to arrive.
    """
    config = _online_config(composer, overrides)
    store = Store(config.output_dir)
    studies = [] if references else _started_studies(composer, store)
    given = {key_of(o).removeprefix("wandb.") for o in overrides} & {"project", "entity"}
    destination = {key: getattr(config.wandb, key) for key in given | {"mode"}}
    typed_project = [o for o in overrides if key_of(o) == "wandb.project"]
    runs = [run for run in select(store, references, studies_by_run, by_name=False) if run.result]
    runs = [run for run in runs if given or references or not is_uploaded(run.folder)]
    arrived = {}
    for run in runs:
        stored = RunConfig.parse(run.config | {"output_dir": config.output_dir})
        stored = stored.replace("origin", overrides=[*stored.origin.overrides, *typed_project])
        with WandbLogger(stored.replace("wandb", **destination), run.folder) as logger:
            logger.log(run.folder.rows())
        arrived[run.id] = is_uploaded(run.folder)
    for findings in studies:
        arrived[findings.plan.name] = log_study(findings, store, settings_of(config))
    if lost := [name for name, has_arrived in arrived.items() if not has_arrived]:
        raise UserError(f"{', '.join(lost)} did not reach W&B. The same command tries again.")
    return Uploaded([run.id for run in runs], [findings.plan.name for findings in studies])


def publish_dashboard(composer: Composer, overrides: Sequence[str]) -> list[str]:
    """Save a workspace and a report for the W&B project, and return their URLs."""
    config = _online_config(composer, overrides)
    from repro.report.wandb_dashboard import save_dashboard  # slow to import

    studies = _started_studies(composer, Store(config.output_dir))
    return list(save_dashboard(settings_of(config), studies))


def _online_config(composer: Composer, overrides: Sequence[str]) -> RunConfig:
    config = composer.config(overrides)
    if choose_mode(config.wandb) != "online":
        raise UserError("W&B is not online: run `wandb login`, and leave WANDB_MODE unset.")
    return config


def _started_studies(composer: Composer, store: Store) -> list[Findings]:
    """Write the report, whose figures are sent, and return the studies that have been started."""
    report = write_report(store, load_studies(composer))
    return [findings for findings in report.studies.values() if findings.plan.slots]
