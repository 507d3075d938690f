"""Load the images that a config's `dataset` section names, and identify them for run ids."""

import functools
import inspect
import json
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from repro.data.images import Images
from repro.data.locate import Source
from repro.errors import UserError
from repro.files import cache_dir
from repro.targets import bind

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    images: Images
    identity: str  # NAME if official, NAME-folders if complete but reordered, or else content-HASH


def load(spec: dict[str, Any], data_dir: str | None, download: bool | None = None) -> Dataset:
    """Load a data set from `data_dir`, or from the user's cache if that is None.

    A given `data_dir` is the only place searched. Nothing is downloaded into it unless `download`
    is true.
    """
    return _load(json.dumps(spec), data_dir, data_dir is None if download is None else download)


@functools.lru_cache(maxsize=2)  # every job of a sweep loads the same data
def _load(spec_json: str, data_dir: str | None, download: bool) -> Dataset:
    spec = json.loads(spec_json)
    name = str(spec.pop("name", "dataset"))
    official, complete = spec.pop("official", None), spec.pop("complete", None)
    if data_dir is None:
        source = Source(name, cache_dir() / "downloads" / name, download, cache=True)
    else:
        source = Source(name, Path(data_dir).expanduser(), download, cache=False)

    read = bind("dataset", spec)
    offered = {"source": source, "data_dir": source.root}
    signature = inspect.signature(read)
    arguments = {key: value for key, value in offered.items() if key in signature.parameters}
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise UserError(f"dataset: {error}. Give it as dataset.KEY=VALUE.") from error
    images = read(**arguments)
    if not isinstance(images, Images):
        raise UserError(f"dataset._target_: {spec['_target_']} must return repro.data.Images.")

    if images.fingerprint == official:
        return Dataset(images, name)
    if images.fingerprint == complete:
        return Dataset(images, f"{name}-folders")
    if official:
        log.warning(
            "The files in %s are not the official %s: their checksums differ. Results on them "
            "are only indicative.",
            images.location,
            name,
        )
    return Dataset(images, f"content-{images.fingerprint}")
