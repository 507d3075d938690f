"""Write a trained run as a torch.export program, which loads without this package.

It takes float32 pixels in 0 to 255, shaped (batch, channels, height, width), and gives logits.
The class names are in its extra file classes.json.

  repro export 3fa8 -o net.pt2
"""

import argparse
import io
import json
from pathlib import Path

import torch

from repro.cli.arguments import add_config_dir_argument, take_store
from repro.compose.user_folder import make_importable
from repro.errors import UserError
from repro.files import write_file
from repro.inference.classifier import Classifier
from repro.nn import fast_paths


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
    store, words = take_store(args.run)
    if len(words) != 1:
        raise UserError("Give one run. The file to write is named with -o FILE.")
    folder = store.find_trained(words[0])
    classifier = Classifier.load(folder).requires_grad_(False)
    example = torch.zeros(2, *classifier.input_shape)  # a batch of 1 would fix that size
    with fast_paths(False):
        program = torch.export.export(
            classifier, (example,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}]
        )
    buffer = io.BytesIO()
    torch.export.save(program, buffer, extra_files={"classes.json": json.dumps(classifier.classes)})
    write_file(path := args.output or folder / "model.pt2", buffer.getbuffer())
    shape = ", ".join(map(str, classifier.input_shape))
    print(f"torch.export.load(FILE).module() takes pixels in 0 to 255, as (batch, {shape}).")
    print(f"Wrote {path}")
    return 0
