"""Write a trained run as ONNX or as a torch.export program. Both load without this package.

A file name that ends in .onnx gives ONNX. The network takes float32 pixels in 0 to 255, shaped
(batch, channels, height, width), or a table's features, shaped (batch, columns). It includes the
preprocessing, and gives logits. The class and column names are in the file.

  repro export 3fa8 -o net.onnx
  repro export 3fa8 -o net.pt2
"""

import argparse
from pathlib import Path

from repro.cli.arguments import add_config_dir_argument, take_store
from repro.compose.user_folder import make_importable
from repro.data.notes import some
from repro.errors import UserError
from repro.inference.export import export
from repro.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", nargs="+", metavar="RUN", help="a run's folder or id; output_dir=FOLDER may follow"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="NAME.onnx, or any other name for torch.export (default: model.pt2 in the run's folder)",
    )
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    make_importable(args.config_dir)
    store, references = take_store(args.run)
    if len(references) != 1:
        raise UserError("Give one run. Name the file to write with -o FILE.")
    exported = export(store.find_trained(references[0]), args.output)
    shape = ", ".join(map(str, exported.input_shape))
    subject = "torch.export.load(FILE).module()"
    if exported.is_onnx:
        subject = f"The ONNX input '{exported.input_name}'"
    values = "pixels in 0 to 255" if exported.input_name == "pixels" else "unscaled features"
    print(f"{subject} takes {values}, as (batch, {shape}).")
    if exported.columns:
        print(printable(f"They are the columns {some(exported.columns, 8)}."))
    print(printable(f"Wrote {exported.path}"))
    return 0
