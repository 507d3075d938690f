"""Find a data set's files in a folder, by name and checksum."""

import gzip
import hashlib
import io
import re
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from repro.data.progress import with_progress
from repro.errors import DataMissing, UserError

DEPTH = 2  # folders below data_dir
CHUNK = 2**20  # bytes hashed at a time
SLOW_TO_HASH = 100 * CHUNK  # a larger file gets a progress bar
_SYSTEM_FILES = re.compile(
    r"\..+|.+~|~\$.+|#.+#|@eaDir|\$RECYCLE\.BIN|__MACOSX"
    r"|__pycache__|System Volume Information|lost\+found|(?i:thumbs\.db|desktop\.ini)|Icon\r"
)

Files = Mapping[str, Mapping[str, str]]  # role -> {name, md5}, from the data set's YAML
Checksum = Callable[[Path], str]


@dataclass(frozen=True)
class Source:
    """Where to look for a data set."""

    name: str
    root: Path
    download: bool  # fetch what is missing into `root`
    cache: bool  # `root` is ours, so a file with the wrong checksum may be replaced

    def missing(self, names: list[str], cause: str = "") -> DataMissing:
        """Build the error for missing files, with the remedy that suits this source."""
        if self.cache and not self.download:
            remedy = f"`repro data {self.name}` downloads them."
        elif self.download:
            remedy = (
                "Get them by hand and put them there, or in any data_dir=FOLDER "
                "(DATA_DIR=FOLDER for make)."
            )
        else:
            remedy = (
                f"Put them there or up to {DEPTH} folders below, or download them with "
                f"`repro data {self.name} data_dir=FOLDER`."
            )
        where = f"{self.root}" if self.cache else f"data_dir: {self.root}"
        lack = f"{where} lacks these files of {self.name}: {', '.join(names)}."
        return DataMissing(f"{cause}{lack} {remedy}")


def is_system_file(name: str) -> bool:
    """Whether a file or folder is hidden, or was left by an operating system or an editor."""
    return bool(_SYSTEM_FILES.fullmatch(name))


def entries(folder: Path) -> list[Path]:
    """List a folder, without the files that operating systems and editors leave in it."""
    paths = (path for path in folder.iterdir() if not is_system_file(path.name))
    return sorted(paths, key=lambda path: path.name)  # whole paths compare slowly


def folders_below(root: Path, depth: int = DEPTH) -> Iterator[Path]:
    with suppress(OSError):  # not a folder, or not one that we may read
        inside = entries(root)
        yield root
        for path in inside if depth else ():
            if path.is_dir():
                yield from folders_below(path, depth - 1)


def candidates(root: Path, names: Mapping[str, str]) -> dict[str, list[Path]]:
    """Find the files that may fill each role, ignoring case, punctuation and compression."""
    roles = {_normalised_name(name): role for role, name in names.items()}
    found: dict[str, list[Path]] = {role: [] for role in names}
    for folder in folders_below(root):
        for path in entries(folder):
            if (role := roles.get(_normalised_name(path.name))) and path.is_file():
                found[role].append(path)
    return found


def matching(paths: list[Path], md5: str, checksum: Checksum) -> Path | None:
    """Return the first of the files that has this checksum, or None."""
    for path in paths:
        with suppress(UserError):  # a damaged copy is ignored if a good one exists
            if checksum(path) == md5:
                return path
    return None


def one_copy(
    source: Source, files: Files, found: dict[str, list[Path]], checksum: Checksum
) -> dict[str, Path]:
    """Choose one file for each role. Raises if one is missing, or if its copies differ."""
    if lacking := [files[role]["name"] for role, paths in found.items() if not paths]:
        raise source.missing(lacking)
    for first, *others in found.values():
        for other in others:
            if checksum(other) != checksum(first):
                raise UserError(
                    f"data_dir: {first} and {other} differ, and the set is not the official "
                    f"{source.name}. Remove one, or point data_dir at the folder that you mean."
                )
    return {role: paths[0] for role, paths in found.items()}


@contextmanager
def unpacked(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open a file, and decompress it if its first bytes show that it is gzipped."""
    with path.open("rb") as file:
        start = file.peek(64)
        if start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"<"):
            raise UserError(f"{path}: is a web page, not data. Download it again.")
        try:
            yield gzip.GzipFile(fileobj=file) if start.startswith(b"\x1f\x8b") else file
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise UserError(f"{path}: is cut short or damaged ({error}). Get it again.") from error


def content_md5(path: Path) -> str:
    """Compute the MD5 sum of a file's decompressed content."""
    total = hashlib.md5(usedforsecurity=False)
    with unpacked(path) as file:
        chunks = iter(lambda: file.read(CHUNK), b"")
        if (size := path.stat().st_size) > SLOW_TO_HASH:
            chunks = with_progress(chunks, f"Checking {path.name}", size / CHUNK)
        for chunk in chunks:
            total.update(chunk)
    return total.hexdigest()


def _normalised_name(name: str) -> str:
    return re.sub(r"[._]", "-", name.lower().replace(".tgz", ".tar").removesuffix(".gz"))
