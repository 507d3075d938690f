"""The loop by itself, and the line that it gets for each epoch."""

import re
from pathlib import Path

import pytest
from helpers import only_run

from repro.training.loop import Trainer
from repro.training.preparation import prepare_data


def test_the_loop_needs_no_folder_and_calls_its_hooks_in_order(config, capfd):
    resolved, calls = config("protocol=holdout", "trainer.max_epochs=2"), []
    capfd.readouterr()  # resolving the config prints a summary of the data

    def hook(name):
        return lambda trainer: calls.append((name, trainer.state.epoch, trainer.state.batch))

    trainer = Trainer(resolved, prepare_data(resolved), [hook("a"), hook("b")], [hook("batch")])
    trainer.run()

    expected = [("a", 0, 0), ("b", 0, 0)]
    for epoch in range(2):  # four training batches, then one of validation
        expected += [("batch", epoch, batch) for batch in (1, 2, 3, 4, 4)]
        expected += [("a", epoch + 1, 0), ("b", epoch + 1, 0)]
    assert calls == [*expected, ("batch", 2, 0)]  # the last evaluates the training loss
    assert not list(Path().iterdir()) and capfd.readouterr() == ("", "")


def test_the_state_keeps_the_keys_of_the_checkpoint_format(config):
    resolved = config()
    first, second = (Trainer(resolved, prepare_data(resolved)) for _ in range(2))
    first.state.layer_statistics = {"layers/h0/dead": 0.5}
    saved = first.state_dict()
    assert saved["position"]["vitals"] == {"layers/h0/dead": 0.5} and saved["rows"] == []
    assert "layer_statistics" not in saved["position"]
    second.load_state_dict(saved)
    assert second.state == first.state


def test_an_epochs_line_says_that_its_percentages_are_errors(repro, tiny):
    out = repro("train", *tiny, "protocol=holdout").out
    lines = re.findall(r"train error +(\S+)%  valid error +(\S+)%  [\d,]+ images/s(.*)", out)
    for (train, valid, _), row in zip(lines, only_run().folder.rows(), strict=True):
        expected = 100 * row["train/error"], 100 * row["valid/error"]
        assert (float(train), float(valid)) == pytest.approx(expected, abs=0.006)
    assert [rest.endswith("left in this phase") for *_, rest in lines] == [True, True, False]
