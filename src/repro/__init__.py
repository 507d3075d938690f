"""Maxout Networks (Goodfellow et al., 2013), from one command to a verdict."""

from repro.api import evaluate, list_runs, load_run, study, train
from repro.errors import UserError

__all__ = ["UserError", "evaluate", "list_runs", "load_run", "study", "train"]
