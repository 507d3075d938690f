"""Evaluates runs on the data that overrides choose, for `repro eval` and `repro.evaluate`."""

from collections.abc import Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from torch import nn
from torch.utils.data import Dataset

from repro import data
from repro.compose.composer import Composer
from repro.compose.overrides import key_of, take
from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.data.formats.custom import TARGET as CUSTOM
from repro.errors import UserError
from repro.inference.evaluate import evaluate_runs
from repro.inference.labelled_data import DataChoice
from repro.runs.folder import RunFolder
from repro.runs.own_code import is_own_module
from repro.runs.store import Store
from repro.targets import resolve
from repro.training import hardware

_MACHINE_KEYS = ("output_dir", "trainer.device", "trainer.threads", "trainer.fast")
_DATA_KEYS = ("data_dir", "trainer.max_examples")


def evaluate(
    runs: Sequence[str | Path],
    overrides: Sequence[str] = (),
    ensemble: bool = False,
    config_dir: Path | None = None,
    save_logits: Path | None = None,
) -> list[dict[str, Any]]:
    """Score runs on their own test sets, or on the data that `overrides` choose.

    Each of `runs` is a folder, an id or the start of one. Returns an entry for each run, or with
    `ensemble` one for the mean of their probabilities. `save_logits` is an .npz file to write.
    """
    if not runs:
        raise UserError("Name at least one run. `repro runs` lists them.")
    for key in map(key_of, overrides):
        if key.partition(".")[0] != "dataset" and key not in _MACHINE_KEYS + _DATA_KEYS:
            raise UserError(
                f"{key}: a run is evaluated as it was trained, so this cannot be set. Evaluation "
                f"takes dataset, dataset.KEY, {', '.join(_DATA_KEYS + _MACHINE_KEYS)}."
            )
    # This machine's settings apply, and not those of the machine that trained a run.
    here = Composer(config_dir).config([o for o in overrides if key_of(o) in _MACHINE_KEYS])
    device, store = hardware.choose_device(here.trainer.device), Store(here.output_dir)
    folders = [store.find_trained(run) for run in runs]
    for_data = [o for o in overrides if key_of(o) not in _MACHINE_KEYS]
    choices = [(folder, _choose_data(folder, for_data, config_dir)) for folder in folders]
    with hardware.configured(here.replace("trainer", precision="fp32").trainer, device):
        return evaluate_runs(choices, device, ensemble, save_logits)


def _choose_data(folder: RunFolder, overrides: list[str], config_dir: Path | None) -> DataChoice:
    """Apply the overrides to a run's own data settings, or to those of the option they name."""
    stored = folder.config()
    config = trained = RunConfig.parse(stored)
    keys = set(map(key_of, overrides))
    option, values = take(overrides, "dataset")
    if option is None and "dataset.path" in keys and "path" not in trained.dataset.spec():
        option = "custom"
    if option == "custom" and trained.dataset.target == CUSTOM:
        option = None  # keep the run's label column, size and test share

    if option is not None:
        config = Composer(config_dir).config([f"dataset={option}", *values], import_targets=False)
    elif values:
        if trained.dataset.target == CUSTOM:  # a stored config lacks the keys that were null
            stored["dataset"] = dict.fromkeys(signature(data.custom).parameters) | stored["dataset"]
        config = Composer(config_dir, stored).config(values, import_targets=False)
    if option is None:
        _refuse_foreign_code(trained, folder)
    typed_cap = "trainer.max_examples" in keys
    return DataChoice(
        dataset=config.dataset.spec(),
        data_dir=config.data_dir,
        typed=frozenset(key for key in keys if key.partition(".")[0] == "dataset"),
        own_cap=(config if typed_cap else trained).trainer.max_examples,
        other_cap=config.trainer.max_examples if typed_cap else None,
    )


def _refuse_foreign_code(config: RunConfig, folder: RunFolder) -> None:
    """Check a stored `dataset` section, so that someone else's run cannot call any function."""
    for key, target in flatten(config.dataset.spec(), "dataset").items():
        if not key.endswith("._target_"):
            continue
        found = resolve(key.removesuffix("._target_"), str(target))
        module = getattr(found, "__module__", None) or ""
        if not (
            any(found is getattr(data, name) for name in data.__all__)
            or (isinstance(found, type) and issubclass(found, Dataset | nn.Module))
            or (isinstance(found, type) and module.startswith("torchvision.transforms."))
            or is_own_module(module)
        ):
            raise UserError(
                f"Run {folder.id} read its data with {target}, which is neither a Dataset nor in "
                "a file of your own, so it is not called unasked. Name the data with dataset=NAME."
            )
