"""A few epochs through the whole trainer give the losses that the release gave."""

import os

import pytest
from golden.compare import assert_same_outcome, stored
from golden.record import folder_in, outcome

CASES, TIES = stored("losses"), stored("ties")


@pytest.mark.parametrize("name", CASES)
def test_training_gives_the_stored_losses(repro, needs, name):
    if name.endswith("-fast"):
        needs("g++")  # without the compiled kernels, dropout draws the plain path's masks
    expected = CASES[name]["outcome"]
    found = outcome(folder_in(repro("train", *CASES[name]["overrides"].split()).out))
    assert len(found["phases"]) == 2
    assert_same_outcome(found, expected, TIES.get(name))
    if os.environ.get("GOLDEN_EXACT") and name.endswith("-plain"):
        assert found["weights_sha256"] == expected["weights_sha256"]
