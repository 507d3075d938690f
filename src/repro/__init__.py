"""Maxout Networks (Goodfellow et al., 2013), from one command to a verdict."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from repro.inference.classifier import Classifier

__all__ = ["load_run"]


def load_run(run: str | Path, output_dir: str | Path = "outputs") -> "Classifier":
    """Load a finished run as an `nn.Module` in evaluation mode, which maps pixels to logits.

    `run` is a run's folder, or an id in `output_dir`, or a unique start of one. Loading it
    imports the modules that its `_target_`s name, so load only runs that you trust.
    """
    from repro.inference.classifier import Classifier  # here, so that `import repro` needs no torch
    from repro.runs.store import Store

    return Classifier.load(Store(output_dir).find_trained(run))
