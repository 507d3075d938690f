"""Build a W&B workspace and report from the metrics that `WandbLogger` logs."""

import wandb
import wandb_workspaces.reports.v2 as wr
import wandb_workspaces.workspaces as ws
from wandb_workspaces.expr import And

from repro.config.run import Wandb
from repro.errors import UserError, describe
from repro.report.tables import scoreboard
from repro.report.verdicts import Findings
from repro.report.wandb_study import CLAIMS, FIGURES, JOB_TYPE, TABLE
from repro.tracking.wandb_logger import AXIS

TITLE = "Maxout Networks, reproduced"
CURVES = ("valid/error", "train/error", "valid/loss", "train/loss", "former_valid/error")
OPTIMIZER_AND_SPEED = ("lr", "momentum", "train/images_per_second")


def build_workspace(entity: str, project: str) -> ws.Workspace:
    """Build a workspace grouped by study and arm, so each curve is an arm's mean over seeds."""
    sections = {
        "Results": _results(),
        "Verdicts": _verdicts(),
        "Learning curves": _curves(CURVES),
        "Learning rate and speed": _curves(OPTIMIZER_AND_SPEED),
    }
    return ws.Workspace(
        entity=entity,
        project=project,
        name=TITLE,
        sections=[
            ws.Section(name=name, panels=panels, is_open=True) for name, panels in sections.items()
        ],
        settings=ws.WorkspaceSettings(x_axis=AXIS),
        runset_settings=ws.RunsetSettings(groupby=[ws.Metric("Group"), ws.Metric("JobType")]),
    )


def build_report(entity: str, project: str, studies: list[Findings]) -> wr.Report:
    blocks: list[wr.interface.BlockTypes] = [wr.MarkdownBlock(scoreboard(studies).markdown())]
    for findings in studies:
        name, study = findings.plan.name, ws.Metric("Group") == findings.plan.group
        # A run set that names no project takes the report's.
        training = wr.Runset(
            name=name, filters=And(study, ws.Metric("JobType") != JOB_TYPE), groupby=["JobType"]
        )
        verdicts = wr.Runset(name=name, filters=And(study, ws.Metric("JobType") == JOB_TYPE))
        blocks += [
            wr.H2(findings.plan.study.title),
            wr.PanelGrid(runsets=[verdicts], panels=_verdicts()),
            wr.PanelGrid(runsets=[training], panels=_results() + _curves(CURVES[:2])),
        ]
    return wr.Report(entity=entity, project=project, title=TITLE, blocks=blocks)


def save_dashboard(settings: Wandb, studies: list[Findings]) -> list[str]:
    """Save the workspace and the report in W&B, and return their URLs."""
    project = settings.project
    try:
        entity = settings.entity or wandb.Api().default_entity or ""
        report = build_report(entity, project, studies).save()  # makes the project too
        return [build_workspace(entity, project).save().url, report.url]
    except Exception as error:
        raise UserError(
            f"W&B refused the dashboard ({describe(error)}). Check wandb.entity and wandb.project."
        ) from error


def _results() -> list[wr.interface.PanelTypes]:
    return [
        wr.BarPlot(title=name, metrics=[name], groupby_aggfunc="mean", groupby_rangefunc="stderr")
        for name in ("test_error", "valid_error")
    ]


def _verdicts() -> list[wr.interface.PanelTypes]:
    tables = [wr.WeavePanelSummaryTable(table_name=name) for name in (CLAIMS, TABLE)]
    return [*tables, wr.MediaBrowser(media_keys=[FIGURES])]


def _curves(names: tuple[str, ...]) -> list[wr.interface.PanelTypes]:
    return [
        wr.LinePlot(
            title=name,
            x=AXIS,
            y=[name],
            log_y=name in CURVES,
            groupby_aggfunc="mean",
            groupby_rangefunc="minmax",
        )
        for name in names
    ]
