"""Find the splits, classes and picture files in a folder, and say what is left out."""

import logging
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from repro.data.images import check_class_count
from repro.data.locate import is_system_file
from repro.data.notes import counted, notes, some
from repro.data.pictures import extensions
from repro.data.split import merge_validation
from repro.errors import UserError

ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".7z", ".rar")
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers", ".parquet")
_COMMON = (
    ".bmp",
    ".gif",
    ".jfif",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".tif",
    ".tiff",
    ".webp",
)
_UNSUPPORTED = (".heic", ".heif", ".avif", ".svg")  # unless Pillow has a plugin for them
_TEXT = (".csv", ".html", ".json", ".md", ".py", ".rst", ".txt", ".xml", ".yaml", ".yml")
_PARTS = {  # a word of the folder's name, as in train, training_set and seg_train
    "train": {"train", "training"},
    "valid": {"val", "valid", "validation"},
    "test": {"test", "testing"},
}
# "train" and "valid" are left out, since each is also a natural name for a class.
_SPLIT_NAME = re.compile(r"(training|val|validation|test|testing)[ _-]?(set|data|images|\d+)?")
_SYSTEM, _DOCUMENT = "hidden or made by the system", "text, not pictures"


@dataclass(frozen=True)
class PictureFile:
    label: str
    path: Path
    # A bad file stops the reading if it is plainly meant as an example: it has a common picture
    # extension, and lies in no linked subfolder. Any other bad file is skipped with a warning.
    required: bool


@dataclass
class Listing:
    train: list[PictureFile] = field(default_factory=list)
    test: list[PictureFile] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # a message for each bad file or folder


def list_pictures(root: Path) -> Listing:
    """List the training and test pictures below `root`, and log what is skipped and why."""
    walk = _Walk()
    try:
        return walk.listing(root)
    finally:
        for reason, paths in walk.skipped.items():
            level = logging.INFO if reason in (_SYSTEM, _DOCUMENT) else logging.WARNING
            notes.log(
                level, "Skipped %s (%s): %s", counted(len(paths), "item"), reason, some(paths)
            )


def subfolders(folder: Path) -> list[Path]:
    return [Path(e.path) for e in _scan(folder) if _is_folder(e) and not is_system_file(e.name)]


class _Walk:
    def __init__(self) -> None:
        self.skipped: dict[str, list[Path]] = defaultdict(list)  # by reason
        self.faults: list[str] = []

    def listing(self, root: Path) -> Listing:
        # A lone train/ is the training set, unless it wraps the splits.
        splits = [f for f in subfolders(root) if "train" in _parts_named(f.name)]
        root = self._unwrap(root, [_label(f) for f in splits if not _wraps_splits(f)])
        if not (parts := _parts(root)):
            train = self._classes(root, training=True)
            _warn_of_splits_as_classes(root, sorted({file.label for file in train}))
            return Listing(train, [], self.faults)
        if "train" not in parts:
            raise UserError(f"{root}: has {min(parts.values()).name}/ but no train/. Add it.")
        for folder in self._folders(root):
            if folder not in parts.values():
                self.skipped["not a train/, val/ or test/ of class folders"].append(folder)

        listed = {"train": self._classes(self._unwrap(parts.pop("train")), training=True)}
        known = {file.label for file in listed["train"]}
        for part, folder in parts.items():
            if files := self._classes(self._unwrap(folder, known), training=False):
                listed[part] = files
        names = {part: f"{folder}" for part, folder in parts.items()}
        train, test = (
            [file for part in side for file in listed[part]]
            for side in merge_validation(listed, names)
        )
        trained = {file.label for file in train}
        if only_valid := sorted(trained - known):
            notes.warning(
                "%s: has classes that the training folder lacks: %s. Check their spelling.",
                names["valid"],
                some(only_valid),
            )
        untrained = {f.label: f.path.parent for f in reversed(test) if f.label not in trained}
        self.faults += [
            f"{folder}: this class has no folder among the training images. Add one, or remove it."
            for folder in sorted(untrained.values())
        ]
        return Listing(train, [file for file in test if file.label in trained], self.faults)

    def _unwrap(self, folder: Path, keep: Collection[str] = ()) -> Path:
        """Look through folders that only wrap another, as unpacking an archive often leaves.

        A folder whose name is in `keep` is a class or a split, so it is not entered.
        """
        while len(inside := subfolders(folder)) == 1 and subfolders(inner := inside[0]):
            if _label(inner) in keep or _leads_back(inner):
                break
            self._folders(folder)  # notes the files beside it
            notes.info("Reading %s, which is the only folder in %s.", inner, folder)
            folder = inner
        return folder

    def _folders(self, folder: Path) -> list[Path]:
        """List the subfolders of a folder that is above the classes, and skip its files."""
        folders = []
        for entry in self._entries(folder):
            if _is_folder(entry):
                folders.append(Path(entry.path))
            else:
                self._skip(entry, "outside every class folder")
        return folders

    def _classes(self, folder: Path, training: bool) -> list[PictureFile]:
        folders = self._folders(folder)
        if not folders:
            raise UserError(f"{folder}: has no class folders. {_remedy(folder)}")
        if len(folders) > 1:
            check_class_count(len(folders), folder)
        inside = {path: frozenset(sub.name for sub in subfolders(path)) for path in folders}
        same = inside[folders[0]]
        if len(folders) > 1 and len(same) > 1 and set(inside.values()) == {same}:
            raise UserError(
                f"{folder}: each folder in it holds the same folders, such as {min(same)}, so it "
                "is unclear which are the classes. Point at their parent, or use train/ and test/."
            )
        files, names = [], {path.name for path in folders}
        for path in folders:
            if len(names & inside[path] - {path.name}) > max(len(names) // 2, 1):
                notes.warning(
                    "%s: is read as a class, but holds folders named after the other classes. If "
                    "it is a copy of the data set, remove it.",
                    path,
                )
            label = _label(path)
            found = [PictureFile(label, *file) for file in self._files(path, [path.resolve()])]
            if not found and training:
                self.faults.append(f"{path}: this class has no pictures. Add some, or remove it.")
            elif not found:
                self.skipped["a class folder with no pictures"].append(path)
            files += found
        return files

    def _files(
        self, folder: Path, visited: list[Path], linked: bool = False
    ) -> Iterator[tuple[Path, bool]]:
        """Yield the pictures at any depth, each with whether it is required.

        `visited` has the real paths of the class folder and of the links followed from it.
        """
        for entry in self._entries(folder):
            path = folder / entry.name
            suffix = path.suffix.lower()
            if not _is_folder(entry):
                required = suffix in _COMMON and not linked
                if not _is_file(entry) and required:
                    self.faults.append(f"{path}: is a broken link, or not a file. Remove it.")
                elif _is_file(entry) and _may_be_picture(suffix) and not _is_document(path):
                    yield path, required
                elif suffix in _UNSUPPORTED and not linked:
                    self.faults.append(
                        f"{path}: pictures of this type are not read. Save it as PNG or JPEG."
                    )
                else:
                    self._skip(entry, "not a type of picture that Pillow reads")
            elif not entry.is_symlink():
                if not linked or path.resolve() not in visited:
                    yield from self._files(path, visited, linked)
            elif _leads_back(path) or any(map(path.resolve().is_relative_to, visited)):
                self.skipped["a link to a folder that is read already"].append(path)
            else:
                visited.append(path.resolve())
                yield from self._files(path, visited, linked=True)

    def _entries(self, folder: Path) -> Iterator[os.DirEntry[str]]:
        for entry in _scan(folder):
            if is_system_file(entry.name):
                self.skipped[_SYSTEM].append(Path(entry.path))
            else:
                yield entry

    def _skip(self, entry: os.DirEntry[str], reason: str) -> None:
        path = Path(entry.path)
        if not _is_file(entry):
            reason = "a broken link, or not a file"
        elif _is_document(path):
            reason = _DOCUMENT
        elif path.suffix.lower() in ARCHIVES:
            reason = "an archive, which must be unpacked to be read"
        self.skipped[reason].append(path)


def _parts(root: Path) -> dict[str, Path]:
    """Find the folders of the training, validation and test sets."""
    parts: dict[str, Path] = {}
    for folder in subfolders(root):
        for part in _parts_named(folder.name):
            # With no folders inside, it is a class called "train".
            if subfolders(folder) and parts.setdefault(part, folder) != folder:
                raise UserError(f"{root}: has both {parts[part].name} and {folder.name}. Keep one.")
    return parts


def _wraps_splits(folder: Path) -> bool:
    inside = subfolders(folder)
    return len({part for f in inside for part in _parts_named(f.name)}) > 1 and len(inside) <= 3


def _parts_named(name: str) -> list[str]:
    words = set(re.findall(r"[a-z]+", name.lower()))
    return [part for part, names in _PARTS.items() if words & names]


def _warn_of_splits_as_classes(root: Path, classes: list[str]) -> None:
    suspects = [name for name in classes if _parts_named(name)]
    parts = {part for name in suspects for part in _parts_named(name)}
    if len(parts) < 2 or len(suspects) < len(classes) / 2:
        suspects = [name for name in classes if _SPLIT_NAME.fullmatch(name.lower())]
    if suspects:
        notes.warning(
            "%s: these folders look like splits, but hold no class folders, so each is read as a "
            "class: %s. Sort their pictures into folders such as train/cat/ and train/dog/.",
            root,
            some(suspects),
        )


def _remedy(folder: Path) -> str:
    """Say what to do about a folder that has no class folders."""
    for entry in _scan(folder):
        if entry.name.lower().endswith(".npz"):
            return f"To read the arrays in it, use dataset.path={entry.path}."
        if entry.name.lower().endswith((".csv", ".tsv")) and "test" not in entry.name.lower():
            return f"To read a table in it, use dataset.path={entry.path}."
        if entry.name.lower().endswith(ARCHIVES):
            return f"Unpack {entry.name} first."
    return "Put each class's pictures in its own."


def _may_be_picture(suffix: str) -> bool:
    """Downloaded pictures often have no extension, or one such as .jpg_large."""
    return not suffix or suffix.startswith(_COMMON) or suffix in extensions()


def _is_document(path: Path) -> bool:
    return path.suffix.lower() in _TEXT or path.name.upper() in ("README", "LICENSE")


def _label(folder: Path) -> str:
    return unicodedata.normalize("NFC", folder.name)  # macOS spells accents differently


def _leads_back(folder: Path) -> bool:
    """Whether the folder is a link to one of the folders above it."""
    above = Path(os.path.normpath(folder.absolute())).parents
    return folder.is_symlink() and any(p.resolve().is_relative_to(folder.resolve()) for p in above)


def _scan(folder: Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as found:
        return sorted(found, key=lambda entry: entry.name)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return Path(entry.path).is_dir() if entry.is_symlink() else entry.is_dir()  # links may loop


def _is_file(entry: os.DirEntry[str]) -> bool:
    return Path(entry.path).is_file() if entry.is_symlink() else entry.is_file()
