"""Where conf/ and the outputs are, for commands that have no other need of Hydra."""

from collections.abc import Sequence
from pathlib import Path

import yaml

from repro.runs.store import Store

_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ inside the package. A checkout has it at its root.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def take_store(words: Sequence[str]) -> tuple[Store, list[str]]:
    """The store that `output_dir=` names, or the default one, and the other words."""
    given = [
        word.partition("=")[2].strip("'\"") for word in words if word.startswith("output_dir=")
    ]
    root = given[-1] if given else yaml.safe_load((CONF / "config.yaml").read_bytes())["output_dir"]
    return Store(root), [word for word in words if not word.startswith("output_dir=")]
