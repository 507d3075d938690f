"""Refuses YAML that is too deep or too large, before anything builds its values."""

from typing import Any

import yaml

MAX_DEPTH = 32  # lists and mappings inside each other
MAX_VALUES = 100_000  # in one file, with every alias written out


def check_limits(text: str, loader: Any = yaml.SafeLoader) -> None:
    """Raise a YAMLError, with its line, if the text is not YAML or goes beyond the limits.

    This reads the parser's events, which needs no recursion. The default `loader` words its errors
    best, and `yaml.CSafeLoader` is faster.
    """
    values = 0
    anchors: dict[str | None, tuple[int, int]] = {}  # the depth and the number of values of each
    opened: list[tuple[str | None, int]] = []  # each open collection's anchor, and `values` before
    deepest = [0]  # the greatest depth that was reached in each open collection
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            anchors[event.anchor] = MAX_DEPTH + 1, 0  # an alias inside its own anchor never ends
            opened.append((event.anchor, values))
            deepest.append(len(opened))
            values += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            (anchor, before), reached = opened.pop(), deepest.pop()
            anchors[anchor] = reached - len(opened), values - before
            deepest[-1] = max(deepest[-1], reached)
        elif isinstance(event, yaml.AliasEvent | yaml.ScalarEvent):
            is_alias = isinstance(event, yaml.AliasEvent)
            depth, size = anchors.get(event.anchor, (0, 1)) if is_alias else (0, 1)
            deepest[-1] = max(deepest[-1], len(opened) + depth)
            values += size
        if deepest[-1] > MAX_DEPTH:
            raise BeyondLimit(f"is nested more than {MAX_DEPTH} levels deep", event)
        if values > MAX_VALUES:
            raise BeyondLimit(f"holds more than {MAX_VALUES:,} values, counting aliases", event)


class BeyondLimit(yaml.YAMLError):
    def __init__(self, problem: str, event: yaml.Event) -> None:
        line = event.start_mark.line + 1 if event.start_mark else 1
        super().__init__(f"{problem}, which is the limit. See line {line}.")
