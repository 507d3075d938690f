"""Train one run, or with -m a sweep over every combination of the values given.

A finished run is not trained again, and an interrupted one resumes.

  repro train experiment=mnist_mlp budget=quick
  repro train -m optimizer.lr=0.03,0.1 seed=0,1,2 hydra/launcher=joblib
"""

import argparse
import codecs
import sys
import time

import yaml

from repro.cli.arguments import add_config_arguments, take_store
from repro.cli.summary import exit_status, print_summary, same_command
from repro.compose.composer import Composer
from repro.config.run import RunConfig
from repro.signals import TIME_LIMIT
from repro.text import printable, printable_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument(
        "-m", "--multirun", action="store_true", help="sweep over values given as a,b,c or range(n)"
    )
    parser.add_argument(
        "--from",
        dest="earlier",
        metavar="RUN",
        help="start from the stored config of a run. Its _target_s are code: use only a run that "
        "you trust, or read it first with --show",
    )
    parser.add_argument(
        "--show", action="store_true", help="print the config; train and import nothing"
    )


def run(args: argparse.Namespace) -> int:
    overrides, base = args.overrides, None
    if args.earlier:
        store, _ = take_store(overrides)
        base = store.find(args.earlier).config() | {"output_dir": str(store.root)}
    composer = Composer(args.config_dir, base)
    if args.show:
        values = composer.config(overrides, import_targets=False).dump(exclude_unset=True)
        # In another encoding, only YAML's own escapes keep the text readable by a program.
        is_utf8 = codecs.lookup(sys.stdout.encoding or "utf-8").name == "utf-8"
        print(yaml.safe_dump(values, sort_keys=False, allow_unicode=is_utf8), end="")
        return 0
    mode = "sweep" if args.multirun else composer.launch_mode(overrides)
    if mode != "single":
        return _sweep(composer, overrides, use_params=mode == "sweep")
    return _single(composer.config(overrides))


def _single(config: RunConfig) -> int:
    started = time.monotonic()
    from repro.launch.single import run_single  # imports torch, which a typo need not wait for

    ended = run_single(config, started)
    folder, result = ended.folder, ended.result
    if ended.signal:
        cause = " at trainer.max_time" if ended.signal == TIME_LIMIT else ""
        resume = f"{same_command(config.force)} resumes it: {folder.path}"
        print(printable(f"Stopped{cause} and saved. {resume}"))
        return 128 + ended.signal
    if result["status"] == "failed":
        message = f"Error: {result['message']}\nThe run failed. See {folder.log}"
        print(printable_lines(message), file=sys.stderr)
        return 1
    for line in ended.lines():
        print(printable(line))
    return 0


def _sweep(composer: Composer, overrides: list[str], use_params: bool = True) -> int:
    from repro.launch.sweep import run_sweep
    from repro.report.compare import groups_text

    result = run_sweep(composer, overrides, use_params)
    print(f"\n{groups_text(result.groups)}\n")
    print_summary(result.summary)
    return exit_status(result.summary)
