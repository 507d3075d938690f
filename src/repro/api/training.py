"""`repro.train` and `repro.study`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from repro.api.arguments import Overrides, PathLike, as_path, check_overrides
from repro.api.process import call

if TYPE_CHECKING:
    import pandas as pd

# The columns that a study without claims still has.
_CLAIM_COLUMNS = (
    *("id", "study", "text", "paper", "mean", "interval", "n", "verdict"),
    *("label", "source", "quantity", "reference", "caveats"),
)


@dataclass
class FinishedRun:
    """A run that has completed or diverged. It can stand wherever a run's folder is asked for."""

    id: str
    path: Path
    result: dict[str, Any]  # the content of result.json
    _rows: list[dict[str, Any]] = field(compare=False)
    _config_dir: Path | None = field(default=None, compare=False)  # where its own modules lie

    @cached_property
    def history(self) -> "pd.DataFrame":
        """The metrics, with a row for each epoch of each phase."""
        import pandas as pd

        return pd.DataFrame(self._rows, columns=None if self._rows else ["phase", "epoch"])

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        shown = (f"{key}={self.result[key]!r}" for key in ("status", "valid_error", "test_error"))
        return f"FinishedRun(id={self.id!r}, {', '.join(shown)})"


def train(
    *overrides: Overrides, config_dir: PathLike | None = None, quiet: bool = False
) -> FinishedRun:
    """Train a run, resume it, or find it finished, as `repro train` does.

    Each override is "KEY=VALUE", or a dict of keys and values. With `quiet` no progress is printed.

    Raises UserError for bad input, RuntimeError if the run fails, and TimeoutError if it reaches
    `trainer.max_time`. KeyboardInterrupt saves the run first. The same call then resumes it.
    """
    folder = as_path(config_dir)
    arguments = check_overrides(overrides), folder, not quiet
    run_id, path, result, rows = call("train", *arguments, quiet=quiet)
    return FinishedRun(run_id, path, result, rows, folder and folder.absolute())


def config_dir_for(runs: Iterable[PathLike], given: PathLike | None) -> Path | None:
    """Return the config folder that is given, or else the one that `train` made the runs with."""
    used = (run._config_dir for run in runs if isinstance(run, FinishedRun))
    return as_path(given) or next(filter(None, used), None)


def study(
    name: str, *overrides: Overrides, config_dir: PathLike | None = None, quiet: bool = False
) -> "pd.DataFrame":
    """Train the runs that a study lacks, write the report, and return a row for each claim.

    The columns are those of claims.json. The arguments and the exceptions are as for `train`.
    """
    import pandas as pd

    claims = call("study", str(name), check_overrides(overrides), as_path(config_dir), quiet=quiet)
    return pd.DataFrame(claims, columns=None if claims else _CLAIM_COLUMNS)
