"""Read CIFAR-10 and CIFAR-100 from the official pickles, packed or not, or from class folders."""

import hashlib
import io
import pickle
import tarfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from repro.data.download import download
from repro.data.formats.folders import class_folders
from repro.data.formats.listing import subfolders
from repro.data.images import Images, fingerprint
from repro.data.locate import Files, Source, candidates, folders_below, unpacked
from repro.errors import UserError

_LARGEST_FILE = 200_000_000  # bytes; CIFAR-100's `train` has 155 million


def cifar(
    source: Source, files: Files, archive: str, class_count: int, mirrors: Sequence[str] = ()
) -> Images:
    names = {role: file["name"] for role, file in files.items()}
    found = candidates(source.root, names | {"archive": archive})
    archives = found.pop("archive")
    faults = []

    with suppress(_Absent):
        try:
            contents = {role: _from_files(found[role], files[role]["md5"]) for role in files}
            return _decode(contents, files, found["meta"][0].parent)
        except UserError as error:
            faults.append(error)
    for path in archives:
        try:
            return _decode(_from_archive(path, files), files, path)
        except UserError as error:
            faults.append(error)
    if faults and not source.cache:
        raise faults[0]

    if folder := _folder_of_classes(source.root, class_count):
        return class_folders(folder)
    if not source.download:
        lacking = [names[role] for role, paths in found.items() if not paths]
        raise source.missing([archive] if len(lacking) == len(names) else lacking)
    path = download(source, archive, mirrors, lambda p: _from_archive(p, files), [archive])
    return _decode(_from_archive(path, files), files, path)


class _Absent(Exception):
    pass


def _from_files(paths: list[Path], md5: str) -> bytes:
    for path in paths:
        with unpacked(path) as file:
            if _md5(content := file.read(_LARGEST_FILE)) == md5:
                return content
    raise _unopened(str(paths[0]), md5) if paths else _Absent


def _from_archive(path: Path, files: Files) -> dict[str, bytes]:
    roles = {file["name"]: role for role, file in files.items()}
    contents = {}
    try:
        with unpacked(path) as file, tarfile.open(fileobj=file, mode="r|") as tar:
            for member in tar:
                role = roles.get(Path(member.name).name)
                if role and member.isfile() and (inside := tar.extractfile(member)):
                    contents[role] = inside.read(_LARGEST_FILE)
                    if _md5(contents[role]) != files[role]["md5"]:
                        raise _unopened(f"{path}: {member.name}", files[role]["md5"])
    except tarfile.TarError as error:
        raise UserError(f"{path}: is cut short or damaged ({error}). Get it again.") from error
    if lacking := [name for name, role in roles.items() if role not in contents]:
        raise UserError(f"{path}: lacks {', '.join(lacking)}. Get it again.")
    return contents


def _decode(contents: dict[str, bytes], files: Files, location: Path) -> Images:
    """Unpickle the official batches into images. `contents` must have passed their checksums."""
    batches = {role: _unpickle(contents[role], files[role]["name"]) for role in sorted(files)}
    meta = batches.pop("meta")
    classes = [_text(name) for name in meta.get("fine_label_names") or meta["label_names"]]
    x, y = {}, {}
    for role, batch in batches.items():
        x[role] = np.asarray(batch["data"], np.uint8).reshape(-1, 3, 32, 32)
        y[role] = np.asarray(batch["fine_labels" if "fine_labels" in batch else "labels"])
        if len(x[role]) != len(y[role]):
            raise UserError(
                f"{location}: {files[role]['name']} has {len(x[role])} images but "
                f"{len(y[role])} labels. Get it again."
            )
    x_test, y_test = x.pop("test"), y.pop("test")
    return Images(
        *(np.concatenate(list(x.values())), np.concatenate(list(y.values())), x_test, y_test),
        classes=classes,
        location=str(location),
        fingerprint=fingerprint(*(files[role]["md5"] for role in sorted(files))),
        ordered=True,
    )


def _folder_of_classes(root: Path, class_count: int) -> Path | None:
    """Find the folder that has a test/, and a train/ with the right number of classes."""
    fitting = []
    for folder in folders_below(root):
        parts = {part.name.lower(): part for part in subfolders(folder)}
        if {"train", "test"} <= parts.keys() and len(subfolders(parts["train"])) == class_count:
            fitting.append(folder)
    if len(fitting) > 1:
        raise UserError(
            f"data_dir: both {fitting[0]} and {fitting[1]} hold {class_count} class folders. "
            "Point data_dir at the one that you mean."
        )
    return fitting[0] if fitting else None


class _ArraysOnly(pickle.Unpickler):
    """Unpickles only NumPy arrays, since a user can edit the checksums that a file must match."""

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] == "numpy":
            if name in ("ndarray", "dtype", "_reconstruct", "_frombuffer", "scalar"):
                return super().find_class(module, name)
        elif (module, name) == ("_codecs", "encode"):
            return super().find_class(module, name)
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def _unpickle(content: bytes, name: str) -> dict[str, Any]:
    try:
        values = _ArraysOnly(io.BytesIO(content), encoding="latin1").load()
    except (pickle.UnpicklingError, EOFError) as error:
        raise UserError(f"{name}: is not a CIFAR file ({error}). Get it again.") from error
    return {_text(key): value for key, value in values.items()}


def _unopened(where: str, md5: str) -> UserError:
    return UserError(
        f"{where}: does not have the MD5 sum {md5}, so it was not opened. Download it again."
    )


def _md5(content: bytes) -> str:
    return hashlib.md5(content, usedforsecurity=False).hexdigest()


def _text(value: str | bytes) -> str:
    return value.decode() if isinstance(value, bytes) else value
