"""Finds and hashes the user's own source files: those that `_target_`s name, and their imports.

Imports are read from the source and not from `sys.modules`, so the answer includes imports inside
functions, and does not depend on what else the process has done.
"""

import ast
import functools
import hashlib
import importlib.util
import json
import logging
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

log = logging.getLogger(__name__)

LIBRARIES = ("repro", "torch", "torchvision")

# Each imported module's source as it was first seen, with the `__spec__` that a reload replaces.
_imported: dict[str, tuple[object, bytes]] = {}


def file_digest(source: bytes) -> str:
    """Hash a source file. Its line endings do not count."""
    lines = [line.hex() for line in source.splitlines()]
    return hashlib.sha256(json.dumps(lines).encode()).hexdigest()[:12]


def module_digests(targets: Iterable[str]) -> dict[str, str]:
    """Map the name of each module that the targets depend on to the hash of its source.

    An installed package counts only if a target lies in it.
    """
    todo = [target.replace(":", ".") for target in targets]
    named = {name.partition(".")[0] for name in todo}
    digests: dict[str, str] = {}
    while todo:
        for name, path in _files(todo.pop(), named):
            if name not in digests:
                package = name if path.stem == "__init__" else name.rpartition(".")[0]
                digests[name], imports = _scan(_running_source(name, path), package)
                todo += imports
    return dict(sorted(digests.items()))


def is_own_module(name: str) -> bool:
    """Whether an imported module is the user's, and not from Python, a library or this package."""
    if name == "__main__":  # a script or a notebook
        return True
    path = getattr(sys.modules.get(name), "__file__", None)
    return (
        name.partition(".")[0] not in LIBRARIES
        and bool(path)
        and not _is_installed(Path(path or ""))
    )


def _files(dotted: str, named: set[str]) -> Iterator[tuple[str, Path]]:
    """Yield the name and file of each of the user's modules along a dotted name."""
    name, *parts = dotted.split(".")
    if not name or name in LIBRARIES:
        return
    path, folders = _top_level(name)
    if name not in named and all(map(_is_installed, [path] if path else folders)):
        return
    if path:
        yield name, path
    for part in parts:
        name, folders = f"{name}.{part}", [folder / part for folder in folders]
        files = [p for f in folders for p in (f / "__init__.py", f.parent / f"{part}.py")]
        if path := next(filter(Path.is_file, files), None):
            yield name, path


def _top_level(name: str) -> tuple[Path | None, list[Path]]:
    """Find a top-level module's file and the folders of its submodules, without importing it."""
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):  # a script's `__main__` has no spec
        spec = None
    if spec is None:
        origin, folders = getattr(sys.modules.get(name), "__file__", None), []
    else:
        origin = spec.origin if spec.has_location else None
        folders = [Path(folder) for folder in spec.submodule_search_locations or ()]
    return Path(origin) if origin and Path(origin).is_file() else None, folders


@functools.cache
def _is_installed(path: Path) -> bool:
    """Whether a file belongs to Python or to a package that an installer has put in place."""
    roots = sysconfig.get_path("stdlib"), *site.getsitepackages()
    if {"site-packages", "dist-packages"} & set(path.parts):
        return True
    # On Windows the environment's own folder is among the roots, and a project may lie in it.
    return any(path.is_relative_to(root) for root in roots if root != sys.prefix)


def _running_source(name: str, path: Path) -> bytes:
    """Return the source that this process runs, which an edit after the import does not change."""
    source = path.read_bytes()
    if (module := sys.modules.get(name)) is None:
        return source
    spec = getattr(module, "__spec__", None)
    if name not in _imported or _imported[name][0] is not spec:
        _imported[name] = spec, source
    if _imported[name][1].splitlines() != source.splitlines():
        _warn_of_late_edit(path)
    return _imported[name][1]


@functools.cache  # so that it warns once
def _warn_of_late_edit(path: Path) -> None:
    log.warning("%s was edited after this process imported it, so the old code still runs.", path)


@functools.cache
def _scan(source: bytes, package: str) -> tuple[str, list[str]]:
    """Return a module's hash, and the dotted name of everything that it imports."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # a compiled extension, or a file that is never imported
        nodes = []
    names = []
    for node in nodes:
        match node:
            case ast.Import():
                names += [alias.name for alias in node.names]
            case ast.ImportFrom():
                with suppress(ImportError):  # a relative import outside any package
                    relative = "." * node.level + (node.module or "")
                    module = importlib.util.resolve_name(relative, package)
                    names += [f"{module}.{alias.name}" for alias in node.names]
            case ast.Call(
                func=ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                args=[ast.Constant(str() as name), *_],
            ):
                names.append(package + name if name.startswith(".") else name)
    return file_digest(source), names
