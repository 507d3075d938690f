"""Download missing data files. A file gets its real name only after it passes its check."""

import functools
import http.client
import logging
import socket
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from repro.data.locate import Checksum, Files, Source, candidates, matching, one_copy
from repro.errors import UserError
from repro.files import PARTIAL, replace_file, unwritable

log = logging.getLogger(__name__)

TIMEOUT = 30  # seconds to wait for a host that sends nothing


def obtain(
    source: Source,
    files: Files,
    mirrors: Sequence[str],
    checksum: Checksum,
    lookalike: str | None = None,
) -> dict[str, tuple[Path, str]]:
    """Find or download a data set's files, and return each role's path and checksum.

    Files with the listed checksums are preferred, and otherwise the user's own files are used. A
    folder that holds a file with the checksum `lookalike` belongs to another data set, and is
    skipped.
    """
    checksum = functools.cache(checksum)
    names = {role: file["name"] for role, file in files.items()}
    found = candidates(source.root, names)
    listed = {role: matching(found[role], files[role]["md5"], checksum) for role in files}
    if all(listed.values()):
        return {role: (path, checksum(path)) for role, path in listed.items() if path}

    if lookalike:
        paths = [path for paths in found.values() for path in paths]
        others = {path.parent for path in paths if matching([path], lookalike, checksum)}
        found = {role: [p for p in found[role] if p.parent not in others] for role in files}
    for role, file in files.items():
        if source.cache:  # in our own cache, only files with the listed checksums count
            found[role] = [path] if (path := listed[role]) else []
        if source.download and not found[role]:
            check = functools.partial(_require_md5, checksum, file["md5"])
            found[role] = [download(source, file["name"], mirrors, check, list(names.values()))]
    copy = one_copy(source, files, found, checksum)
    return {role: (path, checksum(path)) for role, path in copy.items()}


def download(
    source: Source,
    name: str,
    mirrors: Sequence[str],
    check: Callable[[Path], object],
    needed: list[str],
) -> Path:
    """Download a file from the first mirror that works. `check` raises UserError on a bad file."""
    from torchvision.datasets.utils import download_url  # slow to import

    folder = source.root if source.cache else source.root / source.name
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder, prefix=".", suffix=PARTIAL)
    except OSError as error:
        raise unwritable(
            folder, error, "REPRO_CACHE_DIR" if source.cache else "data_dir"
        ) from error

    failures = []
    timeout = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT)  # torchvision sets none, and would wait for ever
    try:
        for number, mirror in enumerate(mirrors):
            url, path = f"{mirror.rstrip('/')}/{name}", Path(scratch.name, str(number), name)
            log.info("Downloading %s", url)
            try:
                download_url(url, path.parent, name)
                check(path)
                replace_file(path, folder / name)
                return folder / name
            except (
                OSError,
                ValueError,
                RuntimeError,
                http.client.HTTPException,
                UserError,
            ) as error:
                failures.append(f"  {url}: {str(error).removeprefix(f'{path}: ')}\n")
    finally:
        socket.setdefaulttimeout(timeout)
        scratch.cleanup()
    raise source.missing(needed, f"Could not download {name}:\n{''.join(failures)}")


def _require_md5(checksum: Checksum, md5: str, path: Path) -> None:
    if (actual := checksum(path)) != md5:
        raise UserError(f"{path}: has the MD5 sum {actual}, not {md5}.")
