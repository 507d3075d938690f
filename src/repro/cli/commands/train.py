"""Train one run, or with -m a sweep over every combination of the values given.

A finished run is not trained again, and an interrupted one resumes.

  repro train experiment=mnist_mlp budget=quick
  repro train -m optimizer.lr=0.03,0.1 seed=0,1,2 hydra/launcher=joblib
"""

import argparse
import sys
import time

from repro.cli.arguments import add_config_arguments, take_store
from repro.cli.showing import print_config, print_network
from repro.cli.summary import exit_status, print_summary, same_command
from repro.compose.catalog import GROUPS, group_names
from repro.compose.composer import Composer
from repro.compose.hydra_settings import HydraSettings
from repro.compose.overrides import is_swept
from repro.config.run import RunConfig
from repro.errors import UserError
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
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument(
        "--summary",
        action="store_true",
        help="print the network's layers with their shapes, dropout and parameter counts; train "
        "nothing",
    )
    instead.add_argument(
        "--show",
        dest="cfg",
        action="store_const",
        const="job",
        help="print the config; train and import nothing",
    )
    instead.add_argument(
        "-c",
        "--cfg",
        choices=("job", "hydra", "all"),
        help="as in Hydra: `job` is the same as --show, and `hydra` prints the launcher's settings",
    )
    parser.add_argument("-p", "--package", metavar="KEY", help="with --cfg, print only this part")
    # The job's config is always printed with its interpolations resolved.
    parser.add_argument("--resolve", action="store_true", help=argparse.SUPPRESS)
    groups = [name for name in group_names() if name not in ("study", "search")]
    parser.epilog = "\n".join(
        [
            "groups, from which GROUP=OPTION chooses; `repro list GROUP` shows the options:",
            *(f"  {name:14}{GROUPS.get(name, '')}" for name in groups),
            "\nKEY=VALUE sets a single value. `repro list config` explains the keys.",
        ]
    )


def run(args: argparse.Namespace) -> int:
    overrides, base = args.overrides, None
    if args.earlier:
        store, _ = take_store(overrides)
        base = store.find(args.earlier).config() | {"output_dir": str(store.root)}
    composer = Composer(args.config_dir, base)
    if (args.cfg or args.summary) and (swept := [o for o in overrides if is_swept(o)]):
        raise UserError(f"{swept[0]}: gives several values, but only one run can be shown.")
    if args.cfg:
        print_config(composer, overrides, args.cfg, args.package)
        return 0
    if args.package or args.resolve:
        raise UserError("--package and --resolve go with --cfg job.")
    if args.summary:
        with composer.locating(config := composer.config(overrides)):
            print_network(config)
        return 0
    mode = "sweep" if args.multirun else HydraSettings(composer).launch_mode(overrides)
    if mode != "single":
        return _sweep(composer, overrides, use_params=mode == "sweep")
    with composer.locating(config := composer.config(overrides)):
        return _single(config)


def _single(config: RunConfig) -> int:
    started = time.monotonic()
    from repro.launch.single import run_single  # imports torch, which a typo need not wait for

    ended = run_single(config, started, estimate=True)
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
