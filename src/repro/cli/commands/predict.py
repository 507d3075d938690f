"""Classify pictures with a trained run. Size and colour are converted as needed.

repro predict 3fa8 seven.png
"""

import argparse
from pathlib import Path

import torch

from repro.cli.arguments import add_config_dir_argument, take_store
from repro.compose.user_folder import make_importable
from repro.data.pictures import read_picture
from repro.errors import UserError
from repro.inference.classifier import Classifier
from repro.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, its id, or the start of its id")
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="pictures; output_dir=FOLDER may be among them"
    )
    parser.add_argument("--top", type=int, default=3, metavar="N", help="classes to show (3)")
    parser.add_argument(
        "--invert", action="store_true", help="for dark ink on light paper: MNIST is the reverse"
    )
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    make_importable(args.config_dir)
    store, words = take_store([args.run, *args.files])
    if len(words) < 2 or args.top < 1:
        raise UserError("Give a run, at least one picture, and a --top of 1 or more.")
    classifier = Classifier.load(store.find_trained(words[0]))
    channels, height, width = classifier.input_shape
    unread = []
    for file in words[1:]:
        try:
            pixels = torch.tensor(read_picture(Path(file), (height, width), grey=channels == 1))
        except UserError as error:
            unread.append(str(error))
            continue
        image = (255 - pixels if args.invert else pixels).expand(1, channels, height, width)
        with torch.no_grad():
            best = classifier(image)[0].softmax(0).topk(min(args.top, len(classifier.classes)))
        ranked = zip(best.indices.tolist(), best.values.tolist(), strict=True)
        print(
            printable(
                f"{file}: " + ", ".join(f"{classifier.classes[i]} {p:.1%}" for i, p in ranked)
            )
        )
    if unread:
        raise UserError("\n".join(unread))
    return 0
