"""`repro.list_runs`, `repro.load_run` and `repro.evaluate`."""

import os
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from repro.api.arguments import Overrides, PathLike, as_path, check_overrides
from repro.api.process import call
from repro.api.python_warnings import log_as_warnings
from repro.api.training import config_dir_for

if TYPE_CHECKING:
    import pandas as pd

    from repro.inference.classifier import Classifier

_FIRST_COLUMNS = ["id", "name", "status", "valid_error", "test_error"]
# Building a network borrows PyTorch's global generator, which all threads share.
_building = threading.Lock()


def list_runs(*filters: PathLike, output_dir: PathLike = "outputs") -> "pd.DataFrame":
    """Return a row for each run, with its id, every setting, every result and its `path`.

    The filters are those of `repro runs`, such as "seed=0,1" or "valid_error<2%".
    """
    import pandas as pd

    from repro.launch.listing import full_record
    from repro.launch.stores import take_store
    from repro.runs.query import select, sort

    store, tests = take_store([os.fspath(f) for f in filters], default=os.fspath(output_dir))
    with log_as_warnings():
        runs = sort(select(store, tests), "name")
        records = [dict.fromkeys(_FIRST_COLUMNS) | full_record(run) for run in runs]
    frame = pd.DataFrame(records, columns=None if records else _FIRST_COLUMNS)
    return frame.astype({"valid_error": float, "test_error": float})


def load_run(
    run: PathLike, output_dir: PathLike = "outputs", config_dir: PathLike | None = None
) -> "Classifier":
    """Load a run as an `nn.Module` in evaluation mode, which maps pixels to logits.

    `run` is what `train` returned, a run's folder, or an id in `output_dir` or a unique start of
    one. Loading it imports the modules that its `_target_`s name, which may lie in `config_dir`.
    So load only runs that you trust.
    """
    from repro.compose.user_folder import make_importable
    from repro.inference.classifier import Classifier
    from repro.runs.store import Store

    make_importable(config_dir_for([run], config_dir))
    with log_as_warnings(), _building:
        return Classifier.load(Store(os.fspath(output_dir)).find_trained(os.fspath(run)))


def evaluate(
    runs: PathLike | Iterable[PathLike],
    *overrides: Overrides,
    ensemble: bool = False,
    config_dir: PathLike | None = None,
    save_logits: PathLike | None = None,
) -> list[dict[str, Any]]:
    """Score one run or several on their test sets, or on the data that the overrides choose.

    Returns what `repro eval --format json` prints: an entry for each run, or one for the
    `ensemble`. `save_logits` is an .npz file to write.
    """
    runs = [runs] if isinstance(runs, str | os.PathLike) else list(runs)
    named = [os.fspath(run) for run in runs]
    options = ensemble, config_dir_for(runs, config_dir), as_path(save_logits)
    return list(call("evaluate", named, check_overrides(overrides), *options, quiet=True))
