"""Where the shipped conf/ folder is. Importing this does not import Hydra."""

import re
from collections.abc import Iterable
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ inside the package. A checkout has it at its root.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Sort options' names so that table2 comes before table10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
