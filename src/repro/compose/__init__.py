"""Turns overrides and YAML files into a typed config, with Hydra."""
