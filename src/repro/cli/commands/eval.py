"""Score trained runs on their own test set or on other data, singly or as an ensemble.

It gives the error with its interval, the log loss, the calibration, and each class's precision and
recall. Classes are matched by name. A run's stored result is never changed.

  repro eval 3fa8
  repro eval 3fa8 91c0 --ensemble
  repro eval 3fa8 dataset.path=new_photos --format json
"""

import argparse
import json
import logging
from pathlib import Path
from typing import Any

from repro.cli.arguments import add_config_dir_argument
from repro.console import log_to_console
from repro.launch.evaluation import evaluate
from repro.text import columns, percent, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runs",
        nargs="+",
        metavar="RUN",
        help="runs' folders or ids, and overrides such as dataset=NAME, dataset.path=PATH, "
        "data_dir=FOLDER, output_dir=FOLDER or trainer.device=cpu",
    )
    parser.add_argument(
        "--ensemble", action="store_true", help="score the mean of the runs' probabilities"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    parser.add_argument(
        "--save-logits", type=Path, metavar="FILE", help="write the logits and labels as an .npz"
    )
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.format == "json":
        log_to_console(logging.WARNING)  # the notes would share standard output with the JSON
    overrides = [word for word in args.runs if "=" in word and not Path(word).is_dir()]
    runs = [word for word in args.runs if word not in overrides]
    entries = evaluate(runs, overrides, args.ensemble, args.config_dir, args.save_logits)
    if args.format == "json":
        print(json.dumps(entries, indent=1))
    else:
        print("\n\n".join(map(_text, entries)))
        if len(entries) > 1:
            print(f"\n{_comparison(entries)}")
    return 0


def _text(entry: dict[str, Any]) -> str:
    subject = f"{entry['name']} ({', '.join(entry['runs'])})"
    count, calibration = f"{entry['examples']:,}", entry["calibration"]
    examples = f"all {count} examples" if entry["split"] == "all" else f"{count} test examples"
    lines = [
        printable(f"{subject}, on {examples} of {entry['data']}"),
        f"Error        {percent(entry['error'])} ({entry['mistakes']:,} of {count}), with a 95% "
        f"interval of {_interval(entry)}",
        f"Log loss     {entry['log_loss']:.4f}",
        f"Calibration  expected calibration error {percent(calibration['ece'])}; mean confidence "
        f"{percent(calibration['confidence'])}, accuracy {percent(1 - entry['error'])}",
    ]
    rows = [
        [c["class"], f"{c['examples']:,}", percent(c["precision"]), percent(c["recall"])]
        for c in entry["classes"]
    ]
    return "\n".join([*lines, "", columns(["class", "examples", "precision", "recall"], rows)])


def _comparison(entries: list[dict[str, Any]]) -> str:
    rows = [
        [
            *(entry["id"], entry["name"], percent(entry["error"]), _interval(entry)),
            *(f"{entry['log_loss']:.4f}", percent(entry["calibration"]["ece"])),
        ]
        for entry in entries
    ]
    return columns(["id", "name", "error", "95% interval", "log loss", "calibration error"], rows)


def _interval(entry: dict[str, Any]) -> str:
    return " to ".join(map(percent, entry["error_interval"]))
