"""Gives a finished run new class names. The names of IDX labels are no part of a run's id."""

import logging

from repro.config.run import RunConfig
from repro.files import write_json
from repro.inference import tensor_files
from repro.runs.folder import RunFolder
from repro.training.preparation import load_images

log = logging.getLogger(__name__)


def differ(config: RunConfig, folder: RunFolder) -> bool:
    """Whether `dataset.classes` differs from the names that the run was trained with."""
    names, stored = config.dataset.spec().get("classes"), folder.config().get("dataset", {})
    return names is not None and stored.get("classes", names) != names


def rename(config: RunConfig, folder: RunFolder) -> None:
    """Store the config's class names in a completed run. Its weights and scores do not change."""
    classes = load_images(config).classes
    log.warning("This run is already trained. Its classes are renamed to: %s.", ", ".join(classes))
    if folder.weights.exists() and not folder.has_damaged_weights():
        tensor_files.save(folder.weights, tensor_files.load(folder.weights) | {"classes": classes})
    if (path := folder / "evaluation.json").exists():
        write_json(path, folder.read_json(path.name) | {"classes": classes})
    folder.write_config(config)
