"""Classify pictures, or folders of them, with a trained run.

For a net trained on MNIST, the digit is found, scaled and centred as MNIST's digits were. For any
other net, a picture is converted to the net's size and colours.

  repro predict 3fa8 seven.jpg
  repro predict 3fa8 photos/ --format csv > answers.csv
"""

import argparse
import json
import logging
import re
from pathlib import Path

from repro.cli.arguments import add_config_dir_argument, take_store
from repro.compose.user_folder import make_importable
from repro.errors import UserError
from repro.inference.picture_files import find_pictures
from repro.inference.predict import Predictor
from repro.report.formats import to_csv
from repro.text import printable

log = logging.getLogger(__name__)

Answer = tuple[str, list[tuple[str, float]], str]  # file, top classes and probabilities, warning


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, its id, or the start of its id")
    parser.add_argument(
        "files",
        nargs="+",
        metavar="PATH",
        help="pictures, or folders of them; output_dir=FOLDER may be among them",
    )
    parser.add_argument(
        "--top", type=int, default=3, metavar="N", help="classes to show (default: 3)"
    )
    parser.add_argument("--format", choices=("text", "csv", "json"), default="text")
    parser.add_argument(
        "--invert", action="store_true", help="swap dark and light (a digit's ink is found anyway)"
    )
    parser.add_argument(
        "--prepare",
        choices=("auto", "digit", "resize"),
        default="auto",
        help="prepare as an MNIST digit, or only resize (default: digit if trained on MNIST)",
    )
    parser.add_argument(
        "--save-inputs", type=Path, metavar="FOLDER", help="save what the net saw, as PNG files"
    )
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    make_importable(args.config_dir)
    store, arguments = take_store([args.run, *args.files])
    if len(arguments) < 2 or args.top < 1:
        raise UserError("Give a run, at least one picture, and a --top of 1 or more.")
    reference, *paths = arguments
    predictor = Predictor(store.find_trained(reference), args.prepare)

    files, errors = [], []  # one unreadable picture or empty folder does not stop the others
    for path in paths:
        try:
            files += find_pictures(path)
        except UserError as error:
            errors.append(str(error))
    answers: list[Answer] = []
    for number, file in enumerate(files, 1):
        try:
            prediction = predictor(Path(file), args.invert)
        except UserError as error:
            errors.append(str(error))
            continue
        if args.save_inputs:  # the number keeps pictures of the same name apart
            prediction.save_input(args.save_inputs / f"{number}-{Path(file).stem}.png")
        if prediction.warning:
            log.warning("%s: %s", file, prediction.warning)
        ranked = prediction.ranked[: args.top]
        answers.append((file, ranked, prediction.warning))
        if args.format == "text":
            print(printable(f"{file}: " + ", ".join(f"{name} {p:.1%}" for name, p in ranked)))

    if args.format == "csv":
        print(_csv(answers, min(args.top, len(predictor.classifier.classes))), end="")
    elif args.format == "json":
        print(_json(answers))
    if errors:
        raise UserError("\n".join(map(printable, errors)))
    return 0


def _csv(answers: list[Answer], top: int) -> str:
    suffixes = ["", *(f"_{rank}" for rank in range(2, top + 1))]
    header = [name + suffix for suffix in suffixes for name in ("class", "probability")]
    rows = [
        [_cell(file), *(cell for name, p in ranked for cell in (_cell(name), p)), warning]
        for file, ranked, warning in answers
    ]
    return to_csv(["file", *header, "warning"], rows)


def _cell(text: str) -> str:
    """Escape control characters and undecodable bytes only, so a name still matches its file."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: printable(found[0]), text)


def _json(answers: list[Answer]) -> str:
    entries = []
    for file, ranked, warning in answers:
        top = [{"class": name, "probability": p} for name, p in ranked]
        entries.append({"file": file, **top[0], "top": top, "warning": warning or None})
    return json.dumps(entries, indent=1)
