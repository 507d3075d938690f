"""Where the shipped conf/ folder is. Importing this does not import Hydra."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel holds conf/ inside the package. A checkout has it at its root.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
