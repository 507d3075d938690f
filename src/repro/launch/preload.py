"""Does once, in the fork server, the start-up work that every job would otherwise repeat.

Importing this module does the work. It must start no thread and touch no GPU, because neither
survives a fork.
"""

import gc
import importlib
from contextlib import suppress

from repro.launch import limit_garbage_collection

MODULES = (
    "repro.launch.worker",
    "repro.training.lifecycle",
    "repro.nn.init",
    # Libraries import these on first use.
    "numpy.ma",
    "PIL.PngImagePlugin",
    "torch.utils.serialization",
)


def _preload() -> None:
    for name in MODULES:
        with suppress(Exception):  # a job that needs the module will report the error
            importlib.import_module(name)
    with suppress(Exception):
        from PIL import Image

        from repro.runs.provenance import software

        Image.preinit()
        software()  # its result is cached


limit_garbage_collection()
_preload()
gc.freeze()
