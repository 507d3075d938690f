"""Trains the run that a config describes, and writes its run folder."""
