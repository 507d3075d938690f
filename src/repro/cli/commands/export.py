"""Write a trained run as a torch.export program, which loads without this package.

It takes float32 pixels in 0 to 255, shaped (batch, channels, height, width), and gives logits.
The class names are in its extra file classes.json.

  repro export 3fa8 -o net.pt2
"""

import argparse
from pathlib import Path

from repro.cli.arguments import add_config_dir_argument, take_store
from repro.compose.user_folder import make_importable
from repro.errors import UserError
from repro.inference.export import export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "run", nargs="+", metavar="RUN", help="a run's folder or id; output_dir=FOLDER may follow"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="default: model.pt2 in the run's folder"
    )
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    make_importable(args.config_dir)
    store, references = take_store(args.run)
    if len(references) != 1:
        raise UserError("Give one run. Name the file to write with -o FILE.")
    exported = export(store.find_trained(references[0]), args.output)
    shape = ", ".join(map(str, exported.input_shape))
    print(f"torch.export.load(FILE).module() takes pixels in 0 to 255, as (batch, {shape}).")
    print(f"Wrote {exported.path}")
    return 0
