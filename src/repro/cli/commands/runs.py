"""List runs, with a column for each setting in which they differ.

Words choose runs: the start of an id, or a test of any setting, preset or result.

  repro runs experiment=mnist_mlp 'valid_error<0.02' --sort valid_error
  repro runs status=completed,diverged --group --format csv
  repro runs 3fa8 91c2 --diff
"""

import argparse
import gc
import json
from typing import Any

from repro.cli.arguments import take_store
from repro.report.compare import differing_keys, group_over_seeds, groups_text
from repro.report.formats import to_csv
from repro.runs.folder import FINISHED
from repro.runs.query import fields, select, sort
from repro.runs.store import Run
from repro.text import columns, percent

ERRORS = ("valid_error", "test_error")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "words",
        nargs="*",
        metavar="FILTER",
        help="ID, KEY=A,B, KEY!=A, KEY<N, KEY>=N, or output_dir=FOLDER",
    )
    parser.add_argument("--sort", metavar="KEY", help="smallest first")
    parser.add_argument("--reverse", action="store_true", help="largest first")
    parser.add_argument("--format", choices=("text", "csv", "json"), default="text")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--group", action="store_true", help="mean, interval and n over seeds")
    action.add_argument(
        "--diff", action="store_true", help="every setting that differs, a row each"
    )
    action.add_argument(
        "--delete-checkpoints",
        action="store_true",
        help="free the space of finished runs' weights; results stay",
    )
    parser.add_argument("--yes", action="store_true", help="really delete")


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(100_000)  # configs are many small objects, and none of them is garbage
    store, words = take_store(args.words)
    runs = sort(select(store, words), args.sort or "name", args.reverse)
    if not runs and args.format == "text":
        print(f"No {'such ' if words else ''}runs in {store.root / 'runs'}.")
    elif args.delete_checkpoints:
        _delete_checkpoints(runs, args.yes)
    elif args.group:
        _print_groups(runs, args.format)
    elif args.diff:
        keys = list({key: None for run in runs for key in run.settings})
        rows = [[key, *(run.settings.get(key) for run in runs)] for key in keys]
        differing = [row for row in rows if any(value != row[1] for value in row[2:])]
        _print(["key", *(run.id for run in runs)], differing, args.format)
    else:
        shown = ["id", "name", "status", *differing_keys(runs), *ERRORS, args.sort or "id"]
        header = list(dict.fromkeys(shown))
        _print(header, [list(map(fields(run).get, header)) for run in runs], args.format)
    return 0


def _print_groups(runs: list[Run], form: str) -> None:
    keys = differing_keys(runs)
    groups = group_over_seeds((run, {key: run.settings.get(key) for key in keys}) for run in runs)
    if form == "text":
        print(groups_text(groups))
        return
    records = []
    for group in groups:
        record = dict(group.values)
        for metric in ERRORS:
            estimate = group.estimate(metric)
            low, high = estimate.interval or (None, None)
            record |= {metric: estimate.mean, f"{metric}_low": low, f"{metric}_high": high}
            record[f"{metric}_n"] = estimate.n
        records.append(record | {"left_out": group.left_out})
    _print(list(records[0] if records else ()), [list(r.values()) for r in records], form)


def _print(header: list[str], rows: list[list[Any]], form: str) -> None:
    if form == "json":
        print(json.dumps([dict(zip(header, row, strict=True)) for row in rows], indent=1))
    elif form == "csv":
        print(to_csv(header, rows), end="")
    else:
        cells = [
            [percent(v) if k in ERRORS else v for k, v in zip(header, row, strict=True)]
            for row in rows
        ]
        print(columns(header, cells))


def _delete_checkpoints(runs: list[Run], confirmed: bool) -> None:
    """Unfinished runs keep theirs, to resume from."""
    folders = [run.folder for run in runs if run.status in FINISHED]
    files = [p for folder in folders for p in (folder.weights, *folder.checkpoints) if p.exists()]
    amount = f"{len(files)} files, {sum(path.stat().st_size for path in files) / 1e6:,.1f} MB"
    if confirmed:
        for path in files:
            path.unlink(missing_ok=True)
    print(
        f"{'Deleted' if confirmed else 'With --yes this deletes'} {amount}. Results and curves "
        "stay; predict and export need such a run trained again, with force=true."
    )
