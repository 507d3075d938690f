"""The Python API. It imports torch, Hydra and pandas only inside the calls that need them."""

from repro.api.stored_runs import evaluate, list_runs, load_run
from repro.api.training import study, train

__all__ = ["evaluate", "list_runs", "load_run", "study", "train"]
