"""Probes work on any run, and change nothing in it."""

from pathlib import Path

import pytest
from helpers import only_run, results, train_with_stops

from repro.compose.composer import Composer
from repro.errors import UserError
from repro.runs.measurement import Measurement
from repro.training import lifecycle

NAMES = Composer().options("probes")
ALL = f"probes=[{','.join(NAMES)}]", "probes.averaging.counts=[1,3]", "probes.sign_changes.start=1"


def measured(root="outputs"):
    found = map(Measurement.read, only_run(root).folder.path.glob("probes/*.json"))
    return {measurement.name: measurement.values for measurement in found}


@pytest.mark.parametrize(
    "variant", ["trainer.fast=true", "trainer.fast=false", "architecture.batch_norm=true"]
)
def test_a_run_with_probes_ends_in_the_same_bits_as_one_without(config, variant):
    lifecycle.train(config(variant, "output_dir=plain"))
    lifecycle.train(config(variant, *ALL))
    assert results() == results("plain")
    assert sorted(measured()) == NAMES
    assert measured()["saturation"]["epoch"] == [0, 1, 2, 3]
    assert measured()["averaging"]["halved_error"] == only_run().result["test_error"]


def test_probes_read_the_same_live_resumed_and_replayed(config, wire):
    lifecycle.train(config(*ALL, "output_dir=live"))
    assert train_with_stops(config(*ALL, "output_dir=resumed"), wire, 5)
    first = lifecycle.train(config())
    assert train_with_stops(config(*ALL), wire, 5)

    assert measured() == measured("resumed") == measured("live")
    assert only_run().result == first and results() == results("live")
    replays = {Measurement.read(p).replay for p in only_run().folder.path.glob("probes/*.json")}
    assert replays == {None, "exact"}
    assert not (only_run().folder / "replay").exists()


def test_only_a_watcher_costs_a_replay_and_only_as_long_as_it_watches(config, wire):
    lifecycle.train(config())
    wire.count = 0
    lifecycle.train(config("probes=[activations]"))
    assert wire.count == 0
    for _ in range(2):
        lifecycle.train(config("probes=[saturation]", "probes.saturation.epochs=2"))
        assert wire.count == 2 * 4


def test_other_settings_are_another_measurement(config):
    for bins in (5, 6, 5):
        lifecycle.train(config("probes=[activations]", f"probes.activations.bins={bins}"))
    assert len(list(only_run().folder.path.glob("probes/*.json"))) == 2


def test_a_probe_that_fails_does_not_cost_the_run(config):
    with pytest.raises(UserError, match=r"probes\.saturation: .*no hidden layer.*is finished"):
        lifecycle.train(config("architecture.depth=0", "probes=[saturation,clean_error]"))
    assert (only_run().status, list(measured())) == ("completed", ["clean_error"])


def test_a_probe_cannot_reach_the_test_set_of_an_unscored_run(config):
    with pytest.raises(UserError, match="part=valid"):
        lifecycle.train(config("probes=[averaging]", "trainer.score_test=false"))


def test_a_stored_run_takes_a_probe_by_its_id(repro, tiny):
    repro("train", *tiny)
    repro("train", "--from", only_run().id[:6], "probes=[unused_filters]")
    assert list(measured()) == ["unused_filters"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("probes=[filter]", "filters"),
        ("probes=[filters] probes.filters.units=0", "units must be at least 1"),
        ("probes=[averaging] probes.averaging.counts=[]", "counts must be a list"),
    ],
)
def test_a_bad_probe_is_refused_before_training(repro, tiny, words, message):
    repro("train", *tiny, *words.split(), fails=message)
    assert not Path("outputs").exists()
