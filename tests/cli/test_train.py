import re
from pathlib import Path

import pytest
import yaml
from helpers import only_run

from repro.runs.store import Store


def test_the_last_line_gives_the_result_and_its_folder(repro, tiny):
    lines = repro("train", *tiny).out.splitlines()
    run = only_run()
    assert f"test error {run.result['test_error']:.2%}" in lines[-1]
    assert lines[-1].endswith(str(run.folder.path))
    assert sum(bool(re.match(r"holdout +\d", line)) for line in lines) == 3
    assert "\x1b" not in "".join(lines)
    assert {
        "commit",
        "dirty",
        "versions",
        "device",
        "threads",
        "data_fingerprint",
        "seconds",
    } <= run.result["provenance"].keys()
    assert run.folder.rows()[0].keys() >= {
        "phase",
        "epoch",
        "lr",
        "momentum",
        "train/loss",
        "train/error",
        "valid/loss",
        "valid/error",
        "train/images_per_second",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("optimizer.lrr=1", "optimizer.lrr: there is no such key. Did you mean 'optimizer.lr'?"),
        ("lr=1", "Did you mean 'optimizer.lr'?"),
        ("experimnt=svhn", "Did you mean 'experiment'?"),
        (
            "+trainer.max_epoch=1",
            "trainer.max_epoch: there is no such key. Did you mean 'max_epochs'?",
        ),
        (
            "+architecture.widht=3",
            "architecture.widht: there is no such key. Did you mean 'width'?",
        ),
        ("+optimizer.momentun=0.3", "optimizer.momentun: repro.optim.Momentum has no such key"),
        ("+optimizer.ramp.finall=0.3", "optimizer.ramp.finall"),
        ("+architecture.layers.0.unit=3", "architecture.layers.0.unit"),
        ("+dataset.siz=3", "dataset.siz"),
        ("+init.rang=3", "init.rang"),
        ("+schedule.factr=3", "schedule.factr"),
        ("+protocol.momentum=0.5", "Check protocol.momentum"),
        ("+model.width=3", "model: there is no such key"),
        ("+origin.data=mnist", "origin"),
        ("+optimizer.max_norm=1", "architecture.layers.N.max_norm"),
        ("dataset=mnsit", "dataset: there is no option 'mnsit'. Did you mean 'mnist'?"),
        ("budget=huge", "Choose from: paper, quick, smoke."),
        ("architecture.activation=nothing", "architecture.activation: there is no option"),
        ("study=table1", "repro study table1"),
        ("search=default", "search: there is no such key"),
        ("optimizer@other=adam", "optimizer@other: there is no such key"),
        ("seed=one", "seed: should be a valid integer, not 'one'"),
        ("optimizer.lr=true", "optimizer.lr: should be a valid number"),
        ("optimizer.lr=-0.1", "optimizer.lr: should be greater than 0, not -0.1"),
        ("optimizer.lr=nan", "optimizer.lr: should be a finite number"),
        ("optimizer.momentum=high", "optimizer.momentum: must be a number"),
        ("optimizer.momentum=1.5", "momentum must be"),
        ("schedule.factor=0.5", "schedule: factor must be at least 1"),
        ("schedule.factor=nan", "schedule.factor"),
        ("schedule._target_=no.such.thing", "schedule._target_: cannot import"),
        ("init.range=-1", "init: range must not be negative"),
        ("architecture.dropout=1", "architecture.dropout: should be less than 1"),
        ("architecture.layers.9.units=1", "architecture.layers.9.units"),
        ("architecture.width=1000000000", "architecture.layers.0"),
        ("trainer.max_epochs=0", "trainer.max_epochs: should be greater than or equal to 1"),
        ("trainer.precision=fp8", "trainer.precision: should be 'auto', 'fp32' or 'bf16'"),
        ("trainer.device=cuda:99", "trainer.device: this machine has no 'cuda:99'"),
        ("architecture=maxout_mnist_cnn", "architecture.layers.0 fails on its input of 1 x 8 x 8"),
        ("+architecture.layers.2.out_features=7", "the data has 3 classes"),
        ("dataset.path=???", "dataset.path"),
        ("optimizer.lr=${nowhere}", "optimizer.lr"),
        ("seed=1,2", "Add -m to sweep"),
        ("seed", "Write KEY=VALUE"),
        ("output_dir=a_file/below", "Cannot write a_file/below/runs"),
        ("-m optimizer.lr=0.1,-1", "Nothing was started. The job was: optimizer.lr=-1"),
        ("-m seed=0,1 hydra/launcher=jobib", "Did you mean 'joblib'?"),
    ],
)
def test_bad_input_gets_a_short_message_and_leaves_nothing(repro, tiny, arguments, message):
    Path("a_file").touch()
    ran = repro("train", *tiny, *arguments.split(), fails=message)
    assert len(ran.err.splitlines()) <= 3
    assert [path.name for path in Path().iterdir()] == ["a_file"]


@pytest.mark.parametrize("folder", ["my runs", "José (2)", "a=b,c", "007", "it's"])
def test_a_path_is_taken_as_typed(repro, tiny, folder):
    repro("train", *tiny, f"output_dir={folder}")
    assert only_run(folder).status == "completed"


def test_the_stored_config_is_enough_to_repeat_or_vary_a_run(repro, tiny):
    repro("train", *tiny, "architecture.activation=pooled_rectifier", "seed=3")
    first = only_run()
    repro("train", "--from", first.folder.path, "output_dir=again")
    again = only_run("again")
    assert (again.id, again.result["weights_sha256"]) == (first.id, first.result["weights_sha256"])
    repro("train", "--from", first.id[:5], "trainer.max_examples=50")
    assert sorted(
        run.settings.get("trainer.max_examples", 0) for run in Store("outputs").runs()
    ) == [0, 50]


def test_a_damaged_config_of_a_finished_run_is_written_anew(repro, tiny):
    repro("train", *tiny)
    run = only_run()
    (run.folder / "config.yaml").write_text("format: 1")
    assert "holdout" not in repro("train", *tiny).out
    assert only_run().config == run.config


RECIPE = (
    "# @package _global_\n# Zoë's\ndefaults:\n  - override /protocol: full\nseed: 7\nname: Zoë\n"
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("mine.yaml", RECIPE.encode("utf-8-sig")),
        ("mine.yaml", f"# A title\n{RECIPE}".encode()),
        ("mine.yaml", f"---\n{RECIPE}".encode()),
        ("mine.yaml", RECIPE.removeprefix("# @package _global_\n").encode()),
        ("mine.yml", RECIPE.replace("\n", "\r\n").encode()),
    ],
)
def test_the_users_yaml_is_read_as_editors_save_it(repro, name, content):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment", name).write_bytes(content)
    shown = yaml.safe_load(repro("train", "--config-dir", "own", "experiment=mine", "--show").out)
    assert (shown["seed"], shown["name"], shown["protocol"]["kind"]) == (7, "Zoë", "full")


@pytest.mark.parametrize(("arguments", "caps"), [([], (4, 500)), (["budget=smoke"], (2, 160))])
def test_an_experiments_own_caps_stand_unless_a_budget_is_named(repro, arguments, caps):
    Path("own/experiment").mkdir(parents=True)
    Path("own/experiment/mine.yaml").write_text(
        "# @package _global_\ntrainer: {max_epochs: 4, max_examples: 500}"
    )
    shown = repro("train", "--config-dir", "own", "experiment=mine", *arguments, "--show").out
    trainer = yaml.safe_load(shown)["trainer"]
    assert (trainer["max_epochs"], trainer["max_examples"]) == caps


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [("svhn", "a: 1", "a shipped option"), ("x", "a: [", "is not YAML"), ("x", "", "is empty")],
)
def test_a_file_that_would_be_ignored_or_misread_is_named(repro, name, text, cause):
    Path("own/experiment").mkdir(parents=True)
    Path(f"own/experiment/{name}.yaml").write_text(text)
    repro("train", "--config-dir", "own", fails=f"{name}.yaml: {cause}")
