"""The entry point of `repro COMMAND ...`. It imports only the command that is asked for."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from repro.console import log_to_console
from repro.errors import UserError, describe
from repro.launch import limit_garbage_collection, limit_openmp_spinning
from repro.text import printable_lines

COMMANDS = {
    "train": "train one run, or with -m a sweep",
    "study": "train the runs that a study lacks, then judge its claims",
    "search": "find good settings by coarse-to-fine random search",
    "report": "write the report: its page, tables, figures and claims.json",
    "list": "show the studies, experiments and options, or print one's file",
    "runs": "list, filter and compare runs",
    "data": "fetch or check a data set",
    "eval": "score runs on their test set or on other data, singly or as an ensemble",
    "predict": "classify pictures, or the rows of a table, with a trained run",
    "export": "write a trained run as ONNX or as a torch.export program",
    "doctor": "check this machine: versions, devices, kernels, data, and a short training",
    "bench": "measure training speed against a plain PyTorch baseline",
    "wandb": "upload runs to Weights & Biases, or build its dashboard",
}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="repro",
        description='"Maxout Networks" (Goodfellow et al., 2013), from one command to a verdict.',
        epilog="commands:\n" + "\n".join(f"  {name:9}{text}" for name, text in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "command", choices=COMMANDS, metavar="COMMAND", help="see `repro COMMAND -h`"
    )
    name = parser.parse_args(arguments[:1] or ["--help"]).command

    if name != "bench":
        limit_openmp_spinning()
    if argv is None:  # this process is the command
        limit_garbage_collection()
    log_to_console()
    try:
        command = importlib.import_module(f"repro.cli.commands.{name}")
        parser = argparse.ArgumentParser(
            f"repro {name}", description=command.__doc__, formatter_class=parser.formatter_class
        )
        command.add_arguments(parser)
        status: int = command.run(parser.parse_intermixed_args(arguments[1:]))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `repro runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UserError, OSError) as error:
        print(f"Error: {printable_lines(describe(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        return 128 + signal.SIGINT
