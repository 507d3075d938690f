"""Read a torch Dataset into memory, so that a `_target_` may be or return one."""

import inspect
import itertools
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import Dataset, IterableDataset

from repro.data.formats import npz_pixels as pixels
from repro.data.images import Images, check_class_count, check_size
from repro.data.notes import notes, some
from repro.data.progress import with_progress
from repro.data.split import SEED, carve_test_set, merge_validation
from repro.errors import UserError, describe

TEST_SHARE = 0.2
_PARTS = {"train": "train", "val": "valid", "valid": "valid", "validation": "valid", "test": "test"}
_ITEM = "An item must be a pair of an image or a vector of features, and one label."


def is_dataset_class(target: object) -> bool:
    return inspect.isclass(target) and issubclass(target, Dataset)


def make_splits(make: Callable[..., Any], target: type, given: Mapping[str, Any]) -> Any:
    """Build a Dataset class, for training and for testing if it has torchvision's switch for that.

    `given` holds the arguments that the config sets. A switch that it sets is left as it is.
    """
    # A subclass such as EMNIST passes `train` on to its base class.
    bases = [base for base in target.__mro__ if "__init__" in vars(base)]
    own = inspect.signature(target).parameters
    passes_on = any(p.kind is p.VAR_KEYWORD for p in own.values())
    takes_train = "train" in own or (
        passes_on and any("train" in inspect.signature(base).parameters for base in bases[:-1])
    )
    try:
        if takes_train and "train" not in given:
            return make(train=True), make(train=False)
        if "split" in own and own["split"].default == "train" and "split" not in given:
            return make(split="train"), make(split="test")
        return make()
    except (RuntimeError, ValueError, OSError) as error:
        raise UserError(f"dataset: {target.__name__} cannot be built. {describe(error)}") from error


def from_datasets(returned: Any, where: str) -> Images:
    """Read one Dataset, a (train, test) or (train, valid, test) of them, or a dict by split."""
    given = _by_split(returned, where)
    with torch.random.fork_rng(devices=[]):  # a random transform must not change the run's id
        torch.default_generator.manual_seed(SEED)
        _warn_if_random(given["train"], where)
        parts = {part: _read(data, f"{where} ({part})") for part, data in given.items()}

    values = np.unique(parts["train"][1])
    check_class_count(len(values), where)
    classes = _class_names(given["train"], values)
    first = parts["train"][0]
    arrays = {}
    for part, (x, labels) in parts.items():
        if unknown := sorted(set(labels.tolist()) - set(values.tolist())):
            raise UserError(f"{where} ({part}) has labels that training lacks: {some(unknown)}.")
        if x.shape[1:] != first.shape[1:]:
            raise UserError(
                f"{where} ({part}) has items of shape {x.shape[1:]}, but the training items have "
                f"{first.shape[1:]}. Give all the same transform."
            )
        arrays[part] = _as_inputs(x, first, f"{where} ({part})"), np.searchsorted(values, labels)

    sides = merge_validation(arrays, {part: f"{where} ({part})" for part in arrays})
    x, y, *test = (np.concatenate([arrays[p][i] for p in s]) for s in sides if s for i in (0, 1))
    if test:
        return Images(x, y, test[0], test[1], classes, where)
    return Images(*carve_test_set(x, y, classes, TEST_SHARE), classes, where)


def _by_split(returned: Any, where: str) -> dict[str, Any]:
    parts: dict[Any, Any] = {"train": returned}
    if isinstance(returned, Mapping):
        parts = {_PARTS.get(name): data for name, data in returned.items()}
    elif isinstance(returned, tuple | list) and len(returned) in (2, 3):
        names = ("train", "test") if len(returned) == 2 else ("train", "valid", "test")
        parts = dict(zip(names, returned, strict=True))
    if "train" in parts and None not in parts and all(map(_is_dataset, parts.values())):
        return parts
    raise UserError(
        f"dataset._target_: {where} must return repro.data.Images, a torch Dataset, a pair of "
        "Datasets (train, test), or a dict of them with the keys train, val and test."
    )


def _is_dataset(data: object) -> bool:
    """Like a DataLoader, accept any object that has a length and numbered items."""
    if isinstance(data, str | Mapping | np.ndarray | torch.Tensor):
        return False
    return isinstance(data, IterableDataset) or all(
        hasattr(data, name) for name in ("__len__", "__getitem__")
    )


def _items(data: Any, where: str) -> Iterator[tuple[np.ndarray, Any]]:
    """Yield each item's values and label."""
    is_stream = isinstance(data, IterableDataset)
    for item in data if is_stream else map(data.__getitem__, range(len(data))):
        if isinstance(item, Mapping) and len(item) == 2 and "label" in item:
            item = next(value for key, value in item.items() if key != "label"), item["label"]
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise UserError(f"{where} gives a {type(item).__name__} that is no pair. {_ITEM}")
        x, label = item
        if isinstance(x, Image.Image):
            x = x.convert("L" if x.mode in ("1", "L") else "RGB")
        x, label = (
            v.numpy(force=True) if torch.is_tensor(v) else np.asarray(v) for v in (x, label)
        )
        if label.size != 1 or x.ndim not in (1, 2, 3) or x.dtype.kind not in "buif":
            raise UserError(
                f"{where} gives {x.dtype} values of shape {x.shape}, and a label of shape "
                f"{label.shape}. {_ITEM}"
            )
        yield x.copy(), label.item()  # a data set may fill the same buffer again


def _read(data: Any, where: str) -> tuple[np.ndarray, np.ndarray]:
    items, count = _items(data, where), len(data) if hasattr(data, "__len__") else 0
    xs, labels = [], []
    for x, label in with_progress(items, f"Reading {where}", count) if count else items:
        xs.append(x)
        labels.append(label)
        check_size((max(count, len(xs)), *x.shape), where)
        if x.shape != xs[0].shape:
            raise UserError(
                f"{where}: item {len(xs) - 1} has shape {x.shape}, but item 0 has {xs[0].shape}. "
                "Bring them to one size with a transform, such as torchvision's Resize."
            )
    if not xs:
        raise UserError(f"{where} has no items.")
    y = np.array(labels)
    if y.dtype.kind != "U" and (y.dtype.kind not in "buif" or not (y % 1 == 0).all()):
        raise UserError(f"{where} has labels that are neither whole numbers nor strings.")
    return np.stack(xs), y if y.dtype.kind == "U" else y.astype(np.int64)


def _as_inputs(x: np.ndarray, training: np.ndarray, where: str) -> np.ndarray:
    high = pixels.value_range(training, where)[1]
    if x.ndim == 2:
        return x
    images = pixels.scaled(pixels.channels_first(x, False, where), high, where)
    return pixels.resized(images, None, where)


def _class_names(data: Any, values: np.ndarray) -> list[str]:
    """Name numbered labels from the `classes` of the Dataset, or of the one that it is part of."""
    while not hasattr(data, "classes") and isinstance(data, torch.utils.data.Subset):
        data = data.dataset
    names = [str(name) for name in getattr(data, "classes", ())]
    is_index = values.dtype.kind == "i" and values[0] >= 0 and values[-1] < len(names)
    if is_index and len(set(names)) == len(names) and not getattr(data, "target_transform", None):
        return [names[value] for value in values]
    return [str(value) for value in values]


def _warn_if_random(data: Any, where: str) -> None:
    if isinstance(data, IterableDataset):
        return
    first, second = ([x for x, _ in itertools.islice(_items(data, where), 8)] for _ in range(2))
    if not all(np.array_equal(a, b, equal_nan=True) for a, b in zip(first, second, strict=True)):
        notes.warning(
            "%s gives other values each time, but each item is read only once, so a random "
            "transform does not augment the data. Remove it, and choose an `augment` option.",
            where,
        )
