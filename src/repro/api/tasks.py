"""What the API's child process does. Each task calls the same code as its command."""

import json
import logging
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

from repro.api.arguments import Overrides
from repro.compose.composer import Composer
from repro.compose.hydra_settings import HydraSettings
from repro.compose.overrides import is_swept
from repro.compose.ranges import format_override
from repro.errors import RunFailed, UserError
from repro.signals import TIME_LIMIT

log = logging.getLogger(__name__)


def run(task: str, arguments: tuple[Any, ...]) -> Any:
    tasks: dict[str, Callable[..., Any]] = {"train": _train, "study": _study, "evaluate": _evaluate}
    python_path = list(sys.path)
    try:
        return tasks[task](*arguments)
    except UserError as error:
        if "cannot import '__main__" in str(error):
            raise UserError(
                f"{str(error).partition(':')[0]}: names code in your script or notebook, where a "
                "run could not find it again. Move it to a module, such as my_parts.py, and name "
                "it there. In a notebook, start its cell with %%writefile my_parts.py."
            ) from error
        raise
    finally:
        sys.path[:] = python_path  # without this task's config folder
        if loader := sys.modules.get("repro.data.load"):
            loader._load.cache_clear()  # the files may change before the next task


def _train(given: Sequence[Overrides], config_dir: Path | None, estimate: bool) -> tuple[Any, ...]:
    started, composer, overrides = time.monotonic(), Composer(config_dir), _as_text(given)
    if any(map(is_swept, overrides)) or HydraSettings(composer).launch_mode(overrides) != "single":
        raise UserError(
            "repro.train trains one run on this machine, but these settings ask for several values "
            "or for a launcher. Call it in a loop, or use repro.study or `repro train -m`."
        )
    config = composer.config(overrides)
    from repro.launch.single import run_single  # imports torch, which a typo need not wait for

    with composer.locating(config):
        ended = run_single(config, started, wait=True, estimate=estimate)
    folder = ended.folder
    if ended.signal:
        _stopped(ended.signal, config.force, f"it: {folder.path}")
    if ended.result["status"] == "failed":
        raise RunFailed(f"{ended.result['message']}\nThe run failed. See {folder.log}")
    for line in ended.lines():
        log.info("%s", line)
    return folder.id, folder.path.absolute(), ended.result, folder.rows()


def _study(name: str, given: Sequence[Overrides], config_dir: Path | None) -> list[dict[str, Any]]:
    from repro.launch.study import StudyRunner

    result = StudyRunner(Composer(config_dir), name, _as_text(given)).run()
    if summary := result.summary:
        if summary.signal:
            _stopped(summary.signal, summary.forced, "the study.")
        if not summary.finished:
            raise RunFailed("\n".join([*summary.lines(), "The same call retries what failed."]))
        log.info("%s", *summary.lines())
    log.info("The report is %s", result.page)
    claims = [judged.summary() for findings in result.findings for judged in findings.judgements]
    return list(json.loads(json.dumps(claims)))  # with lists for tuples, as in claims.json


def _evaluate(runs: list[str], given: Sequence[Overrides], *options: Any) -> list[dict[str, Any]]:
    from repro.launch.evaluation import evaluate

    return list(json.loads(json.dumps(evaluate(runs, _as_text(given), *options))))


def _stopped(signal: int, forced: bool, what: str) -> NoReturn:
    resume = f"The same call{', without force=true,' if forced else ''} resumes {what}"
    if signal == TIME_LIMIT:
        raise TimeoutError(f"Stopped at trainer.max_time and saved. {resume}")
    log.info("Stopped and saved. %s", resume)
    raise KeyboardInterrupt


def _as_text(given: Sequence[Overrides]) -> list[str]:
    """Write the dicts among the overrides as KEY=VALUE."""
    overrides = []
    for item in given:
        if isinstance(item, str):
            overrides.append(item)
        else:
            overrides += [f"{key}={format_override(value)}" for key, value in item.items()]
    return overrides
