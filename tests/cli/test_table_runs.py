"""Training on a CSV table, then predict, eval and export with the same columns."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml
from helpers import TINY, blobs, only_run, write_npz
from PIL import Image

from repro import load_run
from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.data import custom
from repro.data.split import hold_out
from repro.launch.planning import make_plan
from repro.launch.sweeper import Sweeper
from repro.runs.identity import run_id
from repro.training.preparation import resolve_config

TABLE = "dataset=custom", "dataset.path=t.csv"
COLUMNS = ["mass (kg)", "tiny", "constant"]


def animals(count, seed=0):
    """Three classes, which take two features of very different scales to tell apart."""
    y, noise = np.arange(count) % 3, np.random.RandomState(seed).randn(2, count) / 8
    features = 5000 + 100 * ((y == 1) + noise[0]), 1e-4 * ((y == 2) + noise[1]), 7
    labels = np.array(["=1+1", "01", "NA"])[y]
    return pd.DataFrame(dict(zip(COLUMNS, features, strict=True)) | {"Label": labels})


@pytest.fixture(autouse=True)
def _table(_in_an_empty_folder):
    animals(150).to_csv("t.csv", index=False)


def test_a_table_is_learnt_with_the_default_settings(repro):
    animals(600).to_csv("t.csv", index=False)
    repro("train", *TABLE, "trainer.max_epochs=10", "trainer.threads=1")
    run = only_run()
    assert run.result["test_error"] < 0.05
    data, step = custom("t.csv"), load_run(run.id).preprocessing[0]
    training = data.x_train[hold_out(data, **run.config["split"])[0]].astype(np.float64)
    np.testing.assert_allclose(step.mean, training.mean(0), rtol=1e-6)
    np.testing.assert_allclose(step.scale, [*1 / training.std(0)[:2], 0], rtol=1e-6)
    assert "already finished" in repro("train", "--from", run.id).out
    assert "480 training and 120 test, of 3 features" in repro("data", *TABLE).out


def test_the_defaults_for_features_are_options_that_give_way_to_an_override():
    def resolved(*overrides):
        return resolve_config(Composer().config([*TABLE, *overrides]))

    defaults = "preprocess=per_feature", "init=small_fan_in", "optimizer.lr=0.03"
    assert run_id(resolved()) == run_id(resolved(*defaults, "protocol=full"))
    assert resolved("protocol=continue").protocol.kind == "continue"
    assert run_id(resolved("split.valid=30000")) == run_id(
        resolved("split.valid=30000", *defaults, "protocol=continue")
    )
    assert resolved("optimizer.l2=0.01").optimizer.lr == 0.03
    assert resolved("optimizer.l2=0.01").optimizer.l2 == 0.01
    assert resolved("protocol.epochs=7").protocol.dump() == {"kind": "full", "epochs": 7}
    assert resolved("protocol.patience=7").protocol.kind == "continue"
    assert resolved("optimizer=adam").optimizer == Composer().config(["optimizer=adam"]).optimizer
    asked = resolved("preprocess=unit_range", "init.range=0.005", "optimizer.lr=0.1")
    assert asked.optimizer.lr == 0.1
    assert asked.preprocess.steps[0].target == "repro.data.Scale"
    assert asked.init.spec()["range"] == 0.005


@pytest.mark.parametrize(
    ("override", "remedy"),
    [
        ("architecture=maxout_mnist_cnn", "architecture=maxout_mlp"),
        ("preprocess=gcn_zca", "preprocess=per_feature"),
        ("preprocess=gcn_lcn", "preprocess=per_feature"),
        ("augment=window_flip", "augment=none"),
        ("probes=[filters]", "draws weights as images"),
    ],
)
def test_a_setting_for_images_is_refused_with_what_to_choose(repro, override, remedy):
    repro("train", *TABLE, override, fails=remedy)
    assert not Path("outputs/runs").exists()


def test_predict_and_eval_find_the_columns_by_name(repro):
    repro("train", *TABLE, *TINY)
    run, new = only_run().id, animals(9, seed=1)
    net = load_run(run)
    assert net.columns == COLUMNS
    with torch.no_grad():
        best, index = net(torch.tensor(new[COLUMNS].to_numpy())).softmax(1).max(1)
    expected = [net.classes[i] for i in index]

    other = new.assign(id=["007", "@x", *"abcdefg"], note="text").iloc[:, ::-1]
    other = other.rename(columns={"mass (kg)": "mass..kg."})  # as R renames it
    other.drop(columns="Label").to_csv("new.csv", sep=";", decimal=",", index=False)
    text, table, listing = (
        repro("predict", run, "new.csv", "--format", form).out for form in ("text", "csv", "json")
    )
    assert text.splitlines()[1].startswith(f"new.csv:2: {expected[1]} {best[1]:.1%}, ")
    entries, rows = json.loads(listing), list(csv.DictReader(io.StringIO(table)))
    assert [entry["class"] for entry in entries] == expected and "=1+1" in expected
    assert [entry["probability"] for entry in entries] == pytest.approx(best.tolist(), abs=1e-5)
    assert [(row["row"], row["id"]) for row in rows[:2]] == [("1", "007"), ("2", "'@x")]
    assert [row["class"] for row in rows] == [name.replace("=", "'=") for name in expected]

    repro("eval", run, "dataset.path=new.csv", fails="no column named label")
    other.rename(columns={"Label": "truth"})[1:].to_csv("new.csv")
    named = "dataset.path=new.csv", "dataset.label=truth"
    (entry,) = json.loads(repro("eval", run, *named, "--format", "json").out)
    assert (entry["examples"], entry["mistakes"]) == (8, (new["Label"] != expected)[1:].sum())

    new.assign(tiny=new["tiny"].abs() + 1).to_csv("far.csv")
    assert "row 1: its 'tiny' is 1" in repro("predict", run, "far.csv").err
    new.drop(columns="tiny").to_csv("few.csv")
    repro("predict", run, "few.csv", fails="lacks columns that the network was trained on: 'tiny'")
    repro("predict", run, "a.png", fails="takes a table")
    repro("predict", run, "new.csv", "--invert", fails="are for images")


def test_a_stopped_run_knows_its_columns(repro):
    repro("train", *TABLE, *TINY, "trainer.max_time=0.001s", fails="")
    assert only_run().status == "interrupted"
    assert len(repro("predict", only_run().id, "t.csv").out.splitlines()) == 150


def test_a_table_of_pixels_predicts_as_its_pictures_do(repro):
    x, y = blobs(90)
    pixels = pd.DataFrame(x.reshape(90, -1)).add_prefix("pixel")
    pixels.assign(label=y).to_csv("t.csv", index=False)
    pixels.iloc[:2, ::-1].to_csv("test.csv", index=False)
    Image.fromarray(x[1]).save("a.png")
    assert "add 'dataset.shape=[8,8]'" in repro("data", *TABLE).out
    repro("train", *TABLE, "dataset.shape=[8,8]", "dataset.size=6", *TINY)
    lines = repro("predict", only_run().id, "test.csv", "a.png").out.splitlines()
    assert lines[1].removeprefix("test.csv:2") == lines[2].removeprefix("a.png")


def test_a_run_on_pictures_is_evaluated_on_a_table_of_pixels(repro):
    repro("train", "dataset=custom", f"dataset.path={write_npz('a.npz')}", *TINY)
    run, (x, y) = only_run(), blobs(30, seed=1)
    pd.DataFrame(x.reshape(30, -1)).assign(label=y).to_csv("t.csv")
    repro("predict", run.id, "t.csv", fails="was not trained on one")
    repro("eval", run.id, "dataset.path=t.csv", fails="give their shape")
    own, table = (
        json.loads(repro("eval", run.id, *overrides, "--format", "json").out)[0]["log_loss"]
        for overrides in ([], ["dataset.path=t.csv", "dataset.shape=8x8"])
    )
    assert own == table


def test_show_prints_what_a_table_is_trained_with(repro):
    shown = yaml.safe_load(repro("train", *TABLE, "--show").out)
    trained = resolve_config(Composer().config(TABLE)).dump(exclude_unset=True)
    for group in ("preprocess", "init", "optimizer", "protocol"):
        assert shown[group] == trained[group]
    Path("t.csv").unlink()
    assert "not filled in" in repro("train", *TABLE, "--show").err


def test_from_can_set_a_key_that_was_null(repro):
    repro("train", *TABLE, *TINY)
    shown = repro("train", "--from", only_run().id, "dataset.ignore=[tiny]", "--summary").out
    assert "Maxout(2, 16" in shown


def test_fine_tuning_keeps_the_preprocessing_of_the_source(repro):
    repro("train", *TABLE, *TINY, "preprocess=unit_range")
    tuned = Composer().config([*TABLE, "init=from_run", f"init.run={only_run().id}"])
    assert resolve_config(tuned).preprocess.dump() == only_run().config["preprocess"]


@pytest.mark.parametrize(("overrides", "warns"), [([], True), (["protocol=holdout"], False)])
def test_a_study_of_a_table_follows_its_recipe_and_needs_validation_to_choose(
    repro, overrides, warns
):
    study = {
        "title": "Table",
        "seeds": 1,
        "overrides": [*TABLE, "architecture.width=4", *overrides],
        "arms": {"a": {"label": "A", "vary": {"optimizer.lr": [0.01, 0.1]}}},
        "claims": [{"id": "c", "kind": "rival", "text": "Good", "arm": "a", "paper": 0.5}],
    }
    Path("mine/study").mkdir(parents=True)
    Path("mine/study/table.yaml").write_text(json.dumps(study))
    err = repro("study", "table", "--config-dir", "mine", "--dry-run").err
    assert ("no validation error to choose by" in err) == warns
    composer = Composer(Path("mine"))
    assert (
        make_plan("table", load_study(composer, "table"), [], Sweeper(composer, [])).plan.changes
        == []
    )
