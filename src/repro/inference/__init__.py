"""Builds, saves and loads trained networks, and uses them without their training data."""
