"""Read what the release stored, and compare with it."""

import json
from pathlib import Path

import pytest
from golden.record import flatten

RELEASE = Path(__file__).with_name("release")
TOLERANCE = 1e-4  # README.md gives the differences that lie on each side of it


def stored(name):
    return json.loads((RELEASE / f"{name}.json").read_bytes())


def assert_same_outcome(found, expected, ties=None):
    """Every stored number must be there, within the tolerance. New keys may be there too.

    `ties` has the release's other value of a number that depends on the processor.
    """
    assert [len(found[key]) for key in ("rows", "phases")] == [
        len(expected[key]) for key in ("rows", "phases")
    ]
    found, expected = flatten(found), flatten(expected)
    del expected["weights_sha256"]
    for key, value in expected.items():
        if isinstance(value, float):
            values = value, (ties or {}).get(key, value)
            assert found.get(key) in [pytest.approx(v, rel=TOLERANCE, abs=1e-7) for v in values], (
                key
            )
        elif value != {}:
            assert found.get(key, "missing") == value, key
