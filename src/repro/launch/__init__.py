"""Does the work of the commands: runs, sweeps, searches, studies, listings and uploads.

Each of these is a function that returns its result and logs its progress. Sweeps, searches and
studies become jobs, which run through Hydra's launchers.
"""
