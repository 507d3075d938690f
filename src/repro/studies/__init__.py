"""Describe which runs a study or a search needs. This package does not import torch."""
