"""`repro list`, and what `repro train` shows before or in place of training."""

import re
import shutil
from pathlib import Path

import pytest
import yaml
from helpers import ctrl_c, only_run

from repro.cli.main import main
from repro.compose.catalog import Catalog
from repro.config.paths import CONF
from repro.launch import cost
from repro.training.display import Display

MODEL = """
from torch import nn

def make():
    return nn.Sequential(nn.Conv2d(1, 2, 3), nn.Flatten(), nn.Linear(72, 1000))
"""


def write(name, text):
    Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
    Path("mine", name).write_text(text, "utf-8")


def test_every_shipped_group_and_option_has_a_line(repro):
    listed = repro("list").out.split("\n\n")[:-1]
    lines = {part.split(":")[0]: part.splitlines()[1:] for part in listed}
    names = {f"{group}/{line.split()[0]}.yaml" for group in lines for line in lines[group]}
    assert names == {path.relative_to(CONF).as_posix() for path in CONF.glob("*/*.yaml")}
    assert [line.split()[0] for line in lines["optimizer"] if "(default)" in line] == [
        "paper_mnist_mlp"
    ]
    groups = Catalog().groups.values()
    assert all(group.summary for group in groups)
    summaries = {(g.name, o.name): o.summary for g in groups for o in g.options.values()}
    assert [key for key, text in summaries.items() if " " not in text and key[0] != "study"] == []


def test_a_printed_file_can_be_copied_and_is_then_listed(repro):
    text = repro("list", "experiment/mnist_tanh").out
    assert text == (CONF / "experiment/mnist_tanh.yaml").read_text("utf-8")
    assert repro("list", "experiments=mnist_tanh.yaml").out == text
    write("experiment/copy.yaml", text)
    shown = [
        yaml.safe_load(repro("train", "--config-dir=mine", f"experiment={name}", "--show").out)
        for name in ("copy", "mnist_tanh")
    ]
    assert shown[0] | {"origin": None} == shown[1] | {"origin": None}
    assert "copy (yours)" in repro("list", "experiment", "--config-dir=mine").out


def test_the_users_files_are_listed_as_they_are_saved(repro):
    write("optimizer/a.yml", "\ufeff# Two\r\n# lines.\r\n# Not this.\r\nlr: 1\r\n")
    write("optimizer/b.yaml", "_target_: my.Sign\nlr: 1")
    write("study/broken.yaml", "title: [")
    write("study/odd.yaml", 'title: "Red \\e[31m"')
    out = repro("list", "--config-dir=mine").out
    for line in (r"a \(yours\) +Two lines\.", r"b \(yours\) +my\.Sign", r"odd .*Red \\x1b\[31m"):
        assert re.search(f"^  {line}$", out, re.MULTILINE)
    assert re.search(r"broken \(yours\) +Cannot be used.*not YAML", out)


def test_an_older_copy_of_a_shipped_option_is_harmless_but_a_changed_one_is_refused(repro):
    values = yaml.safe_load((CONF / "optimizer/sgd.yaml").read_bytes())
    write("optimizer/sgd.yaml", yaml.safe_dump(values))
    assert "(yours)" not in repro("list", "optimizer", "--config-dir=mine").out
    write("optimizer/sgd.yaml", yaml.safe_dump(values | {"lr": 7}))
    repro("list", "--config-dir=mine", fails="Rename it")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("optimiser", "Did you mean 'optimizer'"),
        ("adam", "Did you mean optimizer/adam"),
        ("optimizer/adan", "Did you mean 'adam'"),
        ("optimizer/../config", "no option"),
    ],
)
def test_an_unknown_name_gets_a_suggestion(repro, name, message):
    repro("list", name, fails=message)


def test_the_help_names_every_group_of_a_run(capsys):
    with pytest.raises(SystemExit):
        main(["train", "--help"])
    named = set(re.findall(r"^  ([a-z]+)  +\w", capsys.readouterr().out, re.MULTILINE))
    assert named == {path.name for path in CONF.glob("*/")} - {"study", "search"}


def test_hydras_cfg_flag(repro):
    def shown(*arguments):
        return yaml.safe_load(repro("train", "seed=3", *arguments).out)

    assert shown("--cfg", "job", "--resolve") == shown("--show")
    assert repro("train", "seed=3", "-c", "job", "-p", "seed").out == "3\n"
    everything = shown("--cfg", "all", "hydra/launcher=joblib", "hydra.launcher.n_jobs=5")
    assert (everything["seed"], everything["hydra"]["launcher"]["n_jobs"]) == (3, 5)
    assert list(shown("--cfg", "hydra")) == ["hydra"]
    repro("train", "--cfg", "job", "-p", "optimiser", fails="Did you mean 'optimizer'")
    repro("train", "-p", "optimizer", fails="--cfg job")
    repro("train", "-m", "seed=0,1", "--cfg", "job", fails="only one run")
    assert not Path("outputs").exists()


def summary_rows(repro, *overrides):
    *lines, _, total = repro("train", "--summary", *overrides).out.split("\nlayer ")[1].splitlines()
    return {row[0]: row[1:] for row in (re.split(r"  +", line) for line in lines[2:])}, total


def test_the_summary_is_of_the_network_that_is_trained(repro, tiny):
    rows, total = summary_rows(repro, *tiny, "architecture.input_dropout=0.1")
    assert not Path("outputs").exists()
    assert rows["input"] == ["1 x 8 x 8"]
    assert rows["h0"][:3] == ["0.1", "16", f"{(64 + 1) * 16 * 2:,}"]
    assert rows["y"][:3] == ["0.2", "3", str((16 + 1) * 3)]
    repro("train", *tiny)
    assert total == f"{only_run().result['parameters']:,} parameters."


def test_the_summary_opens_a_whole_model_and_marks_frozen_layers(repro, tiny):
    write("summed.py", MODEL)
    write("architecture/whole.yaml", "model: {_target_: summed.make}")
    chosen = "--config-dir=mine", "architecture=whole", "architecture.freeze=1"
    rows, total = summary_rows(repro, *tiny[:2], *chosen)
    assert [rows[f"y.{n}"][:2] for n in (0, 2)] == [["2 x 6 x 6", "20 (frozen)"], ["3", "219"]]
    assert total == "239 parameters (20 frozen)."


@pytest.mark.parametrize(
    ("overrides", "span"),
    [
        (["protocol=full", "protocol.epochs=200"], "roughly 4 min."),  # on all 150 examples
        (["protocol=holdout", "protocol.patience=9", "trainer.max_epochs=200"], "10 s to 3 min."),
        (["protocol.patience=9", "trainer.max_epochs=200", "protocol.epochs=100"], "s to 5 min."),
        (["protocol.patience=19"], "20 s or more, and 5 min if it needs 300 epochs."),
    ],
)
def test_a_run_says_how_long_it_may_take(repro, tiny, monkeypatch, overrides, span):
    monkeypatch.setattr(cost, "_quick_speed", lambda *_: 125)  # an epoch a second
    arguments = "trainer.max_epochs=null", "trainer.max_time=0.01s", *overrides
    assert span in repro("train", *tiny, *arguments, status=142).out


@pytest.mark.parametrize("keep_first_phase", [True, False])
def test_the_estimate_of_a_second_phase_counts_that_phase_alone(
    repro, tiny, monkeypatch, keep_first_phase
):
    words = *tiny, "trainer.max_epochs=null", "protocol.patience=1"
    repro("train", *words, "protocol=holdout")
    holdout = only_run().folder.path
    monkeypatch.setattr(cost, "SHORT_RUN", 0)
    monkeypatch.setattr(cost, "_quick_speed", lambda *_: 150)  # an epoch of all the data a second
    monkeypatch.setattr(Display, "epoch", lambda _, trainer: trainer.state.epoch == 2 and ctrl_c())
    words += "protocol=retrain", "protocol.epochs=40"
    assert "1 s to 40 s." in repro("train", *words, status=130).out
    if not keep_first_phase:
        shutil.rmtree(holdout)
    assert "1 s to 38 s." in repro("train", *words, "trainer.max_time=0.01s", status=142).out


def test_the_estimate_of_a_second_phase_follows_its_protocol(repro, tiny, monkeypatch):
    words = *tiny, "trainer.max_epochs=50", "protocol.patience=5"
    repro("train", *words, "protocol=holdout")
    best_epoch = only_run().result["phases"][0]["best_epoch"]
    monkeypatch.setattr(cost, "SHORT_RUN", 0)
    words += ("trainer.max_time=0.01s",)
    monkeypatch.setattr(cost, "_quick_speed", lambda *_: 125)  # the training examples alone
    assert "roughly 5 s to 50 s." in repro("train", *words, "protocol=finetune", status=142).out
    monkeypatch.setattr(cost, "_quick_speed", lambda *_: 150)
    out = repro("train", *words, "protocol=retrain_epochs", status=142).out
    assert f"roughly {best_epoch} s." in out


def test_a_study_counts_what_is_left_of_a_second_phase(repro, tiny, monkeypatch):
    words = *tiny, "trainer.max_epochs=null", "protocol.patience=1", "protocol=retrain"
    with monkeypatch.context() as patch:

        def stop(_, trainer):
            if (trainer.phase.name, trainer.state.epoch) == ("retrain", 2):
                ctrl_c()

        patch.setattr(Display, "epoch", stop)
        repro("train", *words, "protocol.epochs=40", status=130)
    monkeypatch.setattr(cost, "SHORT_RUN", 0)
    monkeypatch.setattr(cost, "_speeds", lambda _: [150])  # an epoch of all the data a second
    out = repro("study", "table1", *words, "protocol.epochs=40", "seeds=1", "--dry-run").out
    assert "about 38 s on this machine" in out


def test_a_study_times_each_loss_and_counts_all_the_examples_of_a_full_run(repro, monkeypatch):
    def speeds(cases):
        return [500 if config.loss else 1000 for config, _, _ in cases]

    monkeypatch.setattr(cost, "_speeds", speeds)
    words = "dataset=mnist_sample", "protocol=full", "trainer.max_epochs=40", "seeds=1"
    out = repro("study", "adversarial", *words, "--dry-run").out
    assert "about 10 min on this machine: 0.4 million training images at 667 a second" in out


def test_timing_a_run_does_not_change_it(repro, tiny, monkeypatch):
    assert "takes roughly" not in repro("train", *tiny).out
    monkeypatch.setattr(cost, "SHORT_RUN", 0)
    assert "takes roughly" not in repro("train", *tiny).out  # it is finished
    assert "takes roughly" in repro("train", *tiny, "output_dir=timed").out
    assert only_run("timed").result["weights_sha256"] == only_run().result["weights_sha256"]
