"""Maxout Networks (Goodfellow et al., 2013), from one command to a verdict."""
