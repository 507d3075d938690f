"""The parts of the API that work in the caller's process."""

import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import only_run

from repro import UserError, list_runs, load_run, train
from repro.api.arguments import check_overrides
from repro.api.tasks import _as_text
from repro.compose.overrides import parse


def test_runs_are_listed_with_every_setting_and_result(repro, tiny):
    assert list_runs().empty and "id" in list_runs()
    repro("train", *tiny, "output_dir=mine")
    repro("train", *tiny, "output_dir=mine", "seed=1", "trainer.score_test=false")
    frame = list_runs(output_dir=Path("mine")).set_index("seed")
    assert np.isnan(frame.test_error[1]) and frame.test_error.dtype == float

    (row,) = list_runs("seed=0", "output_dir=mine").to_dict("records")
    repro("train", *tiny)
    run = only_run()
    assert (row["id"], row["path"]) == (run.id, str(Path("mine/runs", run.id).absolute()))
    assert run.settings.keys() <= row.keys() and row["architecture.width"] == 16
    for key in ("status", "test_error", "weights_sha256", "parameters"):
        assert row[key] == run.result[key]
    assert row["phases.0.best_epoch"] == run.result["phases"][0]["best_epoch"]
    with pytest.raises(UserError, match="Did you mean 'seed'"):
        list_runs("sed=0")


def test_loading_warns_at_the_callers_line_and_changes_nothing(repro, tiny):
    repro("train", *tiny)
    folder = only_run().folder
    folder.write_result(folder.result() | {"weights_sha256": "other"})
    generator, handlers = torch.get_rng_state(), list(logging.getLogger("repro").handlers)
    with pytest.warns(UserWarning, match="is not the file that run") as caught:
        load_run(folder.path)
    assert [warning.filename for warning in caught] == [__file__]
    assert torch.equal(torch.get_rng_state(), generator)
    assert logging.getLogger("repro").handlers == handlers


@pytest.mark.parametrize(
    ("value", "read"),
    [
        (np.float32(0.5), 0.5),
        (np.int64(3), 3),
        (1e-7, 1e-7),
        (None, None),
        ("true", "true"),
        ("a, b (1)", "a, b (1)"),
        (Path("José's"), "José's"),
        ((0.9, "é"), [0.9, "é"]),
        ({"final": 0.7, "deep": {"on": True}}, {"final": 0.7, "deep": {"on": True}}),
    ],
)
def test_a_value_in_a_dict_reaches_hydra_unchanged(value, read):
    (override,) = _as_text(check_overrides([{"key": value}]))
    assert repr(parse(override).value()) == repr(read)


@pytest.mark.parametrize(
    ("override", "message"), [(["seed=1"], r"put \* before it"), ({"init": len}, "_target_")]
)
def test_an_override_of_the_wrong_type_is_refused(override, message):
    with pytest.raises(UserError, match=message):
        train(override)


@pytest.mark.slow
def test_importing_help_and_listing_need_neither_torch_nor_pandas():
    code = """
import contextlib, sys, repro
from repro.cli.main import main
for arguments in (["list"], ["runs"], ["train", "--cfg", "job"], ["train", "--help"]):
    with contextlib.suppress(SystemExit):
        assert main(arguments) == 0
assert not {"torch", "pandas"} & set(sys.modules)
repro.list_runs()
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.DEVNULL)
