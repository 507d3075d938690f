"""Classify pictures with a trained run. Size and colour are converted as needed.

repro predict 3fa8 seven.png
"""

import argparse
from pathlib import Path

from repro.cli.arguments import add_config_dir_argument, take_store
from repro.compose.user_folder import make_importable
from repro.errors import UserError
from repro.inference.classifier import Classifier
from repro.inference.predict import predict
from repro.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, its id, or the start of its id")
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="pictures; output_dir=FOLDER may be among them"
    )
    parser.add_argument(
        "--top", type=int, default=3, metavar="N", help="classes to show (default: 3)"
    )
    parser.add_argument(
        "--invert", action="store_true", help="swap dark and light: MNIST is white on black"
    )
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    make_importable(args.config_dir)
    store, arguments = take_store([args.run, *args.files])
    if len(arguments) < 2 or args.top < 1:
        raise UserError("Give a run, at least one picture, and a --top of 1 or more.")
    reference, *files = arguments
    classifier = Classifier.load(store.find_trained(reference))
    errors = []
    for file in files:
        try:
            ranked = predict(classifier, Path(file), args.top, args.invert)
        except UserError as error:  # one unreadable picture does not stop the others
            errors.append(str(error))
        else:
            print(printable(f"{file}: " + ", ".join(f"{name} {p:.1%}" for name, p in ranked)))
    if errors:
        raise UserError("\n".join(errors))
    return 0
