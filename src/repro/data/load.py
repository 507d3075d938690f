"""Load the images that a config's `dataset` section names, and identify them for run ids."""

import functools
import inspect
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from repro.data.formats.torch_dataset import from_datasets, is_dataset_class, make_splits
from repro.data.images import Images
from repro.data.locate import Source
from repro.data.notes import Note, holding_notes, notes
from repro.errors import UserError
from repro.files import cache_dir
from repro.targets import bind


@dataclass(frozen=True)
class Dataset:
    images: Images
    identity: str  # NAME if official, NAME-folders if complete but reordered, or else content-HASH
    notes: list[Note] = field(default_factory=list)  # what the reader skipped or assumed
    reported: set[str] = field(default_factory=set)  # what `log_summary` has said of it

    @property
    def official(self) -> bool:
        return not self.identity.startswith("content-")


def load(spec: dict[str, Any], data_dir: str | None, download: bool | None = None) -> Dataset:
    """Load a data set from `data_dir`, or from the user's cache if that is None.

    A given `data_dir` is the only place searched. Nothing is downloaded into it unless `download`
    is true. The reader's notes and warnings are returned, for `log_summary` to show.
    """
    return _load(json.dumps(spec), data_dir, data_dir is None if download is None else download)


@functools.lru_cache(maxsize=2)  # every job of a sweep loads the same data
def _load(spec_json: str, data_dir: str | None, download: bool) -> Dataset:
    with holding_notes() as held:
        return Dataset(*_read(json.loads(spec_json), data_dir, download), held)


def _read(spec: dict[str, Any], data_dir: str | None, download: bool) -> tuple[Images, str]:
    """Call the data set's `_target_`, and return its images and their identity."""
    name = str(spec.pop("name", "dataset"))
    official, complete = spec.pop("official", None), spec.pop("complete", None)
    if data_dir is None:
        source = Source(name, cache_dir() / "downloads" / name, download, cache=True)
    else:
        source = Source(name, Path(data_dir).expanduser(), download, cache=False)

    read = bind("dataset", spec)
    offered = {"source": source, "data_dir": source.root}
    signature = inspect.signature(read)
    if is_dataset_class(read.func) and "root" not in spec:  # torchvision's name for the folder
        offered["root"] = str(source.root)
    arguments = {key: value for key, value in offered.items() if key in signature.parameters}
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise UserError(f"dataset: {error}. Give it as dataset.KEY=VALUE.") from error
    # A setting such as path=${data_dir}/cats uses the folder too.
    if data_dir and not arguments and not any(str(v).startswith(data_dir) for v in spec.values()):
        notes.warning(
            "data_dir=%s is ignored, because dataset=%s does not read from it. To use an official "
            "set in that folder, name it, as in dataset=mnist. To train on your own pictures "
            "there, use dataset=custom dataset.path=%s.",
            *(data_dir, name, data_dir),
        )
    if isinstance(read.func, type) and is_dataset_class(read.func):
        returned = make_splits(functools.partial(read, **arguments), read.func, spec)
    else:
        returned = read(**arguments)
    images = returned if isinstance(returned, Images) else from_datasets(returned, spec["_target_"])

    if images.fingerprint == official:
        return images, name
    if images.fingerprint == complete:
        return images, f"{name}-folders"
    if official:
        notes.warning(
            "The files in %s are not the official %s: their checksums differ. Results on them "
            "are only indicative.",
            images.location,
            name,
        )
    return images, f"content-{images.fingerprint}"
