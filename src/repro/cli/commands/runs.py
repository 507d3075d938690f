"""List runs, with a column for each setting in which they differ.

A filter is the start of an id, part of a name, or a test of any setting, chosen option or result.

  repro runs experiment=mnist_mlp 'valid_error<0.02' --sort valid_error
  repro runs status=completed,diverged --group --format csv
  repro runs 3fa8 91c2 --diff
"""

import argparse
import gc
import json
import logging
from collections.abc import Sequence

from repro.cli.arguments import take_store
from repro.launch.listing import (
    ERROR_KEYS,
    Listing,
    difference_listing,
    group_listing,
    run_listing,
    seed_groups,
)
from repro.report.compare import groups_text
from repro.report.formats import to_csv
from repro.runs.cleanup import delete_weights
from repro.runs.query import full_key, select, sort
from repro.studies.plan import studies_by_run
from repro.text import columns, percent

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="FILTER",
        help="ID, KEY=A,B, KEY!=A, KEY<N, KEY>=N, or output_dir=FOLDER",
    )
    parser.add_argument("--sort", metavar="KEY", help="sort by this key, smallest first")
    parser.add_argument("--reverse", action="store_true", help="put the largest first")
    parser.add_argument("--format", choices=("text", "csv", "json"), default="text")
    action = parser.add_mutually_exclusive_group()
    action.add_argument(
        "--group", action="store_true", help="average over seeds, with a confidence interval"
    )
    action.add_argument(
        "--diff", action="store_true", help="show a row for each setting that differs"
    )
    action.add_argument(
        "--delete-checkpoints",
        action="store_true",
        help="delete the weights of finished runs, and keep their results",
    )
    parser.add_argument("--yes", action="store_true", help="confirm --delete-checkpoints")


def run(args: argparse.Namespace) -> int:
    gc.set_threshold(100_000)  # configs are many small objects, and none of them is garbage
    store, filters = take_store(args.filters)
    selected = select(store, filters, studies_by_run, by_name=not args.delete_checkpoints)
    runs = sort(selected, args.sort or "name", args.reverse)
    for folder in (run.folder for run in runs):
        if folder.has_damaged_weights(checksums=False):
            log.warning("%s is damaged. `repro train --from RUN` trains it again.", folder.weights)
    if not runs and args.format == "text":
        print(f"No {'such ' if filters else ''}runs in {store.root / 'runs'}.")
    elif args.delete_checkpoints:
        sizes = delete_weights(runs, dry_run=not args.yes)
        print(
            f"{'Deleted' if args.yes else 'With --yes this deletes'} {len(sizes)} files, "
            f"{sum(sizes) / 1e6:,.1f} MB. Results and curves stay. To use predict or export on "
            "such a run, train it again with force=true."
        )
    elif args.group and args.format == "text":
        print(groups_text(seed_groups(runs)))
    elif args.group:
        groups = seed_groups(runs)
        _print(_marked(group_listing(groups), [group.blew_up for group in groups]), args.format)
    elif args.diff:
        listing, marks = difference_listing(runs), [run.blew_up for run in runs]
        rows = [*listing.rows, ["blew_up", *marks]] if any(marks) else listing.rows
        _print(Listing(listing.header, rows), args.format)
    else:
        listing = run_listing(runs, args.sort and full_key(args.sort, runs))
        _print(_marked(listing, [run.blew_up for run in runs]), args.format)
    return 0


def _marked(listing: Listing, blew_up: Sequence[int]) -> Listing:
    """Add the column `blew_up`, if the loss of any run did."""
    if not any(blew_up) or "blew_up" in listing.header:
        return listing
    rows = [[*row, mark] for row, mark in zip(listing.rows, blew_up, strict=True)]
    return Listing([*listing.header, "blew_up"], rows)


def _print(listing: Listing, output_format: str) -> None:
    if output_format == "json":
        print(json.dumps(listing.records(), indent=1))
    elif output_format == "csv":
        print(to_csv(listing.header, listing.rows), end="")
    else:
        cells = [
            [percent(v) if k in ERROR_KEYS else v for k, v in zip(listing.header, row, strict=True)]
            for row in listing.rows
        ]
        print(columns(listing.header, cells))
