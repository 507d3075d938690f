"""Does the work of the commands: runs, sweeps, searches, studies, listings and uploads.

Each of these is a function that returns its result and logs its progress. Sweeps, searches and
studies become jobs, which run through Hydra's launchers.
"""

import os


def limit_openmp_spinning() -> None:
    """Make idle OpenMP threads sleep sooner. Call this before torch is imported.

    By default they spin for so long that a second busy program stalls training.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
