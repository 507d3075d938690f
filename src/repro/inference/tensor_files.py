"""Saves and loads the files that hold tensors, which are weights and checkpoints."""

import hashlib
import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch
from torch import nn

from repro.errors import describe
from repro.files import write_file
from repro.runs.folder import FORMAT, NewerFormat, Unreadable

_DAMAGE = zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, ValueError, KeyError, EOFError


def save(path: Path, content: dict[str, Any], backup: Path | None = None) -> None:
    """Write the file atomically. Its earlier content moves to `backup`, if that is given."""
    buffer = io.BytesIO()
    torch.save({"format": FORMAT} | content, buffer)
    write_file(path, buffer.getbuffer(), backup)


def load(path: Path) -> dict[str, Any]:
    """Load a file onto the CPU, running none of its code. Raises Unreadable if it is damaged."""
    file = io.BytesIO(path.read_bytes())  # outside the `try`: a failed read is not damage
    try:
        if member := zipfile.ZipFile(file).testzip():  # torch.load ignores the checksums
            raise zipfile.BadZipFile(f"{member} fails its checksum")
        file.seek(0)
        content: dict[str, Any] = torch.load(file, map_location="cpu", weights_only=True)
        version = content["format"]
    except _DAMAGE as error:
        raise Unreadable(f"{path} is damaged ({describe(error).splitlines()[0]}).") from error
    if version > FORMAT:
        raise NewerFormat(f"{path} has format {version}. Upgrade maxout-repro to open it.")
    return content


def weights_of(module: nn.Module) -> dict[str, torch.Tensor]:
    """Return a contiguous copy of the module's state dict, on the CPU."""
    return {
        name: value.to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, value in module.state_dict().items()
    }


def sha256(weights: dict[str, torch.Tensor]) -> str:
    total = hashlib.sha256()
    for name in sorted(weights):
        total.update(name.encode() + weights[name].numpy().tobytes())
    return total.hexdigest()
