"""`repro COMMAND ...`. A command's module is imported only when it is asked for."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from repro.console import log_to_console
from repro.errors import UserError, describe

COMMANDS = {
    "train": "train one run, or with -m a sweep",
    "study": "train what a table lacks, then judge it against the paper",
    "search": "find good settings by coarse-to-fine random search",
    "report": "write the page, the tables and claims.json",
    "runs": "list, filter and compare runs",
    "data": "fetch or check a data set",
    "predict": "classify pictures with a trained run",
    "export": "write a trained run as a torch.export program",
    "doctor": "check this machine: versions, devices, kernels, data, and a short training",
    "bench": "measure training speed against stock PyTorch",
    "wandb": "upload runs to Weights & Biases, or build its dashboard",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="repro",
        description='"Maxout Networks" (Goodfellow et al., 2013), from one command to a verdict.',
        epilog="commands:\n" + "\n".join(f"  {name:9}{job}" for name, job in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "command", choices=COMMANDS, metavar="COMMAND", help="see `repro COMMAND -h`"
    )
    name = parser.parse_args(words[:1] or ["--help"]).command

    if name != "bench":  # read when torch is loaded
        # OpenMP's threads otherwise spin for so long that a second busy program stalls training.
        os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    log_to_console()
    try:
        command = importlib.import_module(f"repro.cli.commands.{name}")
        parser = argparse.ArgumentParser(
            f"repro {name}", description=command.__doc__, formatter_class=parser.formatter_class
        )
        command.add_arguments(parser)
        status: int = command.run(parser.parse_intermixed_args(words[1:]))
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `repro runs | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (UserError, OSError) as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nStopped. The same command goes on from here.", file=sys.stderr)
        return 128 + signal.SIGINT
