"""Writes a trained network as ONNX or as a torch.export program. Both load without this package."""

import io
import json
import logging
import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import torch

from repro.errors import UserError, describe
from repro.files import write_file
from repro.inference.classifier import Classifier
from repro.nn import fast_paths
from repro.runs import store
from repro.runs.folder import RunFolder

OPSET = 18  # the oldest that PyTorch's exporter writes without converting, for the most runtimes


@dataclass(frozen=True)
class Exported:
    path: Path
    input_shape: tuple[int, ...]  # of one example
    columns: list[str] | None  # the columns that it takes, in order, if it was trained on a table
    is_onnx: bool

    @property
    def input_name(self) -> str:
        return "features" if len(self.input_shape) == 1 else "pixels"


def export(folder: RunFolder, path: Path | None = None) -> Exported:
    """Write a run's network to `path`, or else to model.pt2 in its folder.

    A name that ends in .onnx gives ONNX, and any other a torch.export program. Either takes a batch
    of any size, and holds the class names and any column names.
    """
    if path is None:  # a shipped network's folder is inside the installed package
        is_shipped = folder.path.parent == store.SHIPPED
        path = Path(f"{folder.id}.pt2") if is_shipped else folder / "model.pt2"
    is_onnx = path.suffix.lower() == ".onnx"
    if is_onnx and not (find_spec("onnx") and find_spec("onnxscript")):
        raise UserError("Writing ONNX needs two more packages: pip install onnx onnxscript")
    classifier = Classifier.load(folder).requires_grad_(False)
    exported = Exported(path, classifier.input_shape, classifier.columns, is_onnx)
    example = torch.zeros(2, *classifier.input_shape)  # an example of 1 would fix the batch size
    try:
        with fast_paths(False):
            program = torch.export.export(
                classifier, (example,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}]
            )
    except (RuntimeError, ValueError) as error:
        raise UserError(
            f"torch.export cannot trace run {folder.id} ({describe(error).splitlines()[0]}). In "
            "your own modules, write x.shape[0] for len(x), and do not branch on a tensor's values."
        ) from error

    lists = {"classes": classifier.classes, "columns": classifier.columns}
    names = {key: json.dumps(value) for key, value in lists.items() if value}
    if is_onnx:
        write_file(path, _as_onnx(program, exported.input_name, names))
    else:
        buffer = io.BytesIO()
        torch.export.save(program, buffer, extra_files={f"{k}.json": v for k, v in names.items()})
        write_file(path, buffer.getbuffer())
    return exported


def _as_onnx(
    program: torch.export.ExportedProgram, input_name: str, names: dict[str, str]
) -> bytes:
    """Convert a program to one ONNX file, which has the weights in it and `names` as metadata."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about the exporter's own code
            converted = torch.onnx.export(
                program,
                input_names=[input_name],
                output_names=["logits"],
                dynamic_shapes=[{0: "batch"}],
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        raise UserError(
            f"The network cannot be written as ONNX ({describe(cause).splitlines()[0]}). Replace "
            "that operation in your own modules, or export to a .pt2 file."
        ) from error
    assert converted is not None
    converted.model.metadata_props.update(names)
    for node in converted.model.graph.all_nodes():
        node.metadata_props.clear()  # these hold stack traces, with this machine's paths
    content: bytes = converted.model_proto.SerializeToString()
    return content
