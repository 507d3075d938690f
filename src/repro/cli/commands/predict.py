"""Classify pictures, folders of them, or the rows of a table, with a trained run.

For a net trained on MNIST, the digit is found, scaled and centred as MNIST's digits were. For any
other net, a picture is converted to the net's size and colours. A table needs the columns that
the net was trained on, in any order.

  repro predict 3fa8 seven.jpg
  repro predict 3fa8 photos/ --format csv > answers.csv
  repro predict 3fa8 new_rows.csv
"""

import argparse
import json
import logging
import re
from pathlib import Path

from repro.cli.arguments import add_config_dir_argument, take_store
from repro.compose.user_folder import make_importable
from repro.console import log_to_console
from repro.errors import UserError, describe
from repro.files import TABLES
from repro.inference.picture_files import find_pictures
from repro.inference.predict import Prediction, Predictor
from repro.report.formats import to_csv
from repro.text import printable

log = logging.getLogger(__name__)

# An example's place, its top classes with their probabilities, and its warning.
Answer = tuple[dict[str, str | int], list[tuple[str, float]], str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="a run's folder, its id, or the start of its id")
    parser.add_argument(
        "files",
        nargs="+",
        metavar="PATH",
        help="pictures, folders of them, or tables; output_dir=FOLDER may be among them",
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
    if args.format != "text":
        log_to_console(logging.WARNING)  # the notes would share standard output with the answers
    make_importable(args.config_dir)
    store, arguments = take_store([args.run, *args.files])
    if len(arguments) < 2 or args.top < 1:
        raise UserError("Give a run, at least one picture or table, and a --top of 1 or more.")
    reference, *paths = arguments
    predictor = Predictor(store.find_trained(reference), args.prepare)
    takes_features = len(predictor.classifier.input_shape) == 1
    if takes_features and (args.invert or args.save_inputs or args.prepare != "auto"):
        raise UserError(
            "--invert, --prepare and --save-inputs are for images, but this run takes features."
        )

    files, errors = [], []  # one unreadable file or empty folder does not stop the others
    for path in paths:
        try:
            files += [path] if takes_features else find_pictures(path)
        except UserError as error:
            errors.append(str(error))
    answers: list[Answer] = []
    for number, file in enumerate(files, 1):
        try:
            predictions = _classify(predictor, Path(file), args.invert)
        except (UserError, OSError) as error:
            errors.append(describe(error))
            continue
        for prediction in predictions:
            row = f":{prediction.row}" if prediction.row else ""
            if args.save_inputs:  # the number keeps pictures of the same name apart
                name = f"{number}-{Path(file).stem}{row.replace(':', '-')}.png"
                prediction.save_input(args.save_inputs / name)
            if prediction.warning and not row:  # a table has one warning for all its rows
                log.warning("%s: %s", file, prediction.warning)
            ranked = prediction.ranked[: args.top]
            answers.append((_place(file, prediction), ranked, prediction.warning))
            if args.format == "text":
                print(printable(f"{file}{row}: " + ", ".join(f"{c} {p:.1%}" for c, p in ranked)))

    if args.format == "csv":
        print(_csv(answers, min(args.top, len(predictor.classifier.classes))), end="")
    elif args.format == "json":
        print(_json(answers))
    if errors:
        raise UserError("\n".join(map(printable, errors)))
    return 0


def _classify(predictor: Predictor, path: Path, invert: bool) -> list[Prediction]:
    if path.suffix.lower() in TABLES and predictor.classifier.table:
        return predictor.classify_rows(path, invert)
    if path.suffix.lower() in (".csv", ".tsv"):
        raise UserError(f"{path}: is a table, but this run was not trained on one. Give pictures.")
    return [predictor(path, invert)]


def _place(file: str, prediction: Prediction) -> dict[str, str | int]:
    """Say where an example is: in which file, and for a table in which row and under which id."""
    fields: dict[str, str | int | None] = {"file": file, "row": prediction.row, "id": prediction.id}
    return {key: value for key, value in fields.items() if value is not None}


def _csv(answers: list[Answer], top: int) -> str:
    keys = ["file", *(key for key in ("row", "id") if any(key in place for place, *_ in answers))]
    suffixes = ["", *(f"_{rank}" for rank in range(2, top + 1))]
    header = [name + suffix for suffix in suffixes for name in ("class", "probability")]
    rows = [
        [
            *(_cell(str(place.get(key, ""))) for key in keys),
            *(cell for name, p in ranked for cell in (_cell(name), p)),
            warning,
        ]
        for place, ranked, warning in answers
    ]
    return to_csv([*keys, *header, "warning"], rows)


def _cell(text: str) -> str:
    """Escape control characters and undecodable bytes only, so a name still matches its file."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: printable(found[0]), text)


def _json(answers: list[Answer]) -> str:
    entries = []
    for place, ranked, warning in answers:
        top = [{"class": name, "probability": p} for name, p in ranked]
        entries.append({**place, **top[0], "top": top, "warning": warning or None})
    return json.dumps(entries, indent=1)
