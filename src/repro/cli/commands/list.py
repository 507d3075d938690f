"""List the studies, experiments and other options, or print one's file to copy.

  repro list
  repro list optimizer
  repro list optimizer/adam > mine/optimizer/my_adam.yaml
  repro list config            # every key that is not in a group, with its default

An option's line is the comment at the top of its file, or a study's title.
"""

import argparse
import re

from repro.cli.arguments import add_config_dir_argument
from repro.compose.catalog import Catalog, Group
from repro.config.paths import CONF
from repro.text import printable, printable_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", default="", metavar="GROUP[/OPTION]")
    add_config_dir_argument(parser)


def run(args: argparse.Namespace) -> int:
    catalog = Catalog(args.config_dir)
    group, option, *_ = *re.split("[/=]", args.name, maxsplit=1), ""
    group = group.removeprefix("architecture.")
    if option:
        print(printable_lines(catalog.option(group, option).text), end="")
    elif group in ("config", "config.yaml"):
        print((CONF / "config.yaml").read_text("utf-8"), end="")
    else:
        for shown in [catalog.group(group)] if group else catalog.groups.values():
            _print_group(shown)
        print(
            "`repro list GROUP/OPTION` prints an option's file. To change one, save it under a new "
            "name as\nFOLDER/GROUP/NAME.yaml, and give --config-dir FOLDER."
        )
    return 0


def _print_group(group: Group) -> None:
    print(f"{group.name}: {group.summary} ({group.usage})")
    lines = {
        printable(name) + " (default)" * option.is_default + " (yours)" * option.is_own: option
        for name, option in group.options.items()
    }
    width = max(map(len, lines), default=0)
    for label, option in lines.items():
        print(f"  {label:{width}}  {printable(option.summary)}".rstrip())
    print()
