"""Read what the release stored, and compare with it."""

import json
from pathlib import Path

import pytest
from golden.record import flatten

RELEASE = Path(__file__).with_name("release")
TOLERANCE = 1e-4  # README.md gives the differences that lie on each side of it


def stored(name):
    return json.loads((RELEASE / f"{name}.json").read_bytes())


def assert_same_outcome(found, expected):
    """Every stored number must be there, within the tolerance. New keys may be there too."""
    assert [len(found[key]) for key in ("rows", "phases")] == [
        len(expected[key]) for key in ("rows", "phases")
    ]
    found, expected = flatten(found), flatten(expected)
    del expected["weights_sha256"]
    for key, value in expected.items():
        if isinstance(value, float):
            assert found.get(key) == pytest.approx(value, rel=TOLERANCE, abs=1e-7), key
        elif value != {}:
            assert found.get(key, "missing") == value, key
