"""Does the work of the commands: runs, sweeps, searches, studies, listings and uploads.

Each of these is a function that returns its result and logs its progress. Sweeps, searches and
studies become jobs, which run through Hydra's launchers.
"""

import atexit
import gc
import os


def limit_openmp_spinning() -> None:
    """Make idle OpenMP threads sleep sooner. Call this before torch is imported.

    By default they spin for so long that a second busy program stalls training.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")


def limit_garbage_collection() -> None:
    """Make the garbage collector run less often. Call this before torch is imported.

    By default it visits torch's many objects again and again, during the import and at exit. The
    setting lasts as long as the process, so it is only for processes that are the package's own.
    """
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)
