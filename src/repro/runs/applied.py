"""Works out the layers that a stored run really had."""

import functools
import json
from typing import Any

from repro.config.architecture import Architecture
from repro.config.schema import flatten, normalise
from repro.errors import UserError
from repro.runs.store import Run


def applied_layers(run: Run) -> dict[str, Any]:
    """Return each layer's settings after depth, width, dropout and the like have been applied.

    The keys are `layers.0.units` and so on. `architecture.layers.0.units` is only what the
    architecture's file said. A whole model has none, and nor has an architecture that this release
    cannot expand.
    """
    sections = [run.config.get("architecture"), run.config.get("init")]
    return _expanded(json.dumps(sections, default=str))


@functools.lru_cache(maxsize=4096)  # most runs share their architecture with many others
def _expanded(sections: str) -> dict[str, Any]:
    architecture, init = json.loads(sections)
    try:
        parsed = Architecture.parse(architecture or {})
        layers = [] if parsed.model else parsed.expand(init or {})
    except UserError:
        return {}
    values = [normalise(layer.spec()) | layer.dump() for layer in layers]  # the module's keys first
    for layer in values:
        if not layer["dropout"]:  # there is nothing to rescale
            del layer["rescale"]
    return flatten(dict(enumerate(values)), "layers")
