"""Turns a sweep, search or study into jobs, and runs them through Hydra's launchers."""
