"""Log a study's table, figures and verdicts as one W&B run, beside its training runs."""

import logging
from pathlib import Path

from PIL import Image, ImageOps

from repro.config.run import Wandb
from repro.errors import describe
from repro.report.figure_cache import figure_names
from repro.report.tables import scoreboard, study_table
from repro.report.verdicts import Findings
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.tracking import wandb_logger

log = logging.getLogger(__name__)

JOB_TYPE = "verdicts"
TABLE, CLAIMS, FIGURES = "study/table", "study/claims", "study/figures"


def log_study(findings: Findings, store: Store, settings: Wandb) -> bool:
    """Log a study to W&B, and return whether it was sent online.

    The report must have been written first, because the figures are read from it.
    """
    name = findings.plan.name
    try:
        if (mode := wandb_logger.choose_mode(settings)) == "disabled":
            return False
        import wandb

        run = wandb_logger.start(
            settings,
            mode,
            str(store.root),
            # The same findings go to the same run, however often they are sent.
            id=f"verdicts-{digest([findings.plan.dump(), study_table(findings).csv()])}",
            name=f"{name}-verdicts",
            group=findings.plan.group,
            job_type=JOB_TYPE,
            config=findings.plan.dump(include={"name", "budget", "changes"}),
        )
        online = not run.offline
        try:
            for key, table in ((TABLE, study_table(findings)), (CLAIMS, scoreboard([findings]))):
                run.summary[key] = wandb.Table(
                    list(table.header), [list(row) for row in table.rows]
                )
            paths = (store.root / f"report/figures/{stem}.png" for stem in figure_names(findings))
            if pictures := [path for path in paths if path.exists()]:
                padded = zip(pictures, _at_one_size(pictures), strict=True)
                run.log({FIGURES: [wandb.Image(image, caption=p.stem) for p, image in padded]})
            for judged in findings.judgements:
                values = {"verdict": judged.verdict, "label": judged.label, "source": judged.source}
                run.summary.update({f"{key}/{judged.claim.id}": v for key, v in values.items()})
        finally:
            wandb_logger.finish(run)
        return online
    except Exception as error:
        log.warning("W&B failed (%s). The report is safe in its folder.", describe(error))
        return False


def _at_one_size(paths: list[Path]) -> list[Image.Image]:
    """Pad the images to one size, because W&B shows a list of them at the size of the first."""
    images = [Image.open(path).convert("RGB") for path in paths]
    size = max(image.width for image in images), max(image.height for image in images)
    return [ImageOps.pad(image, size, color="white") for image in images]
