"""No setting is ignored in silence, and a slip in the user's YAML gets its remedy."""

import json
from pathlib import Path

import pytest
import torch
import yaml
from helpers import only_run

from repro.compose.composer import Composer
from repro.compose.overrides import MAX_JOBS, count_jobs, expand
from repro.config.yaml_limits import MAX_DEPTH, check_limits
from repro.launch.launcher import Launcher
from repro.runs.store import Store
from repro.targets import bind, build

pytestmark = pytest.mark.usefixtures("in_process")

OWN = ("--config-dir", "own")
GRID = "hydra:\n  sweeper:\n    params:\n      optimizer.lr: 0.01,0.03\n      seed: range(2)\n"
SLURM = """\
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  launcher:
    partition: gpu,long
    timeout_min: 30
    comment: seed ${seed}
    setup: [module load cuda, 'export A="$HOME"']
    additional_parameters: {mail-type: END}
"""


def write(name, text):
    path = Path("own", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def trained():
    return sorted((r.config["optimizer"]["lr"], r.config["seed"]) for r in Store("outputs").runs())


@pytest.fixture
def launched(monkeypatch):
    """The settings of each launcher that is asked to train. Nothing is submitted."""
    found = []
    monkeypatch.setattr(Launcher, "train", lambda self, _: found.append(self.settings))
    return found


@pytest.mark.parametrize(
    ("text", "arguments", "runs"),
    [
        (GRID, "-m", [(0.01, 0), (0.01, 1), (0.03, 0), (0.03, 1)]),
        (GRID + "  mode: MULTIRUN\n", "seed=range(5,6)", [(0.01, 5), (0.03, 5)]),
        ("seed: 4", "+hydra.sweeper.params={optimizer.lr:'0.2,0.3'}", [(0.2, 4), (0.3, 4)]),
    ],
)
def test_sweeper_params_are_swept_unless_typed(repro, tiny, text, arguments, runs):
    write("experiment/grid.yaml", text)
    warnings = repro("train", *OWN, "experiment=grid", *tiny, arguments).err.splitlines()
    # At the lowest learning rate, a network really does stay at chance.
    assert not [line for line in warnings if "no better than always predicting" not in line]
    assert trained() == runs


def test_a_single_run_says_that_it_leaves_the_sweep_out(repro, tiny):
    write("experiment/grid.yaml", GRID)
    assert "Add -m to sweep" in repro("train", *OWN, "experiment=grid", *tiny).err
    assert trained() == [(0.1, 0)]


@pytest.mark.parametrize("command", ["train", "train -m", "search", "study s"])
def test_an_experiments_launcher_is_used(repro, tiny, launched, command):
    write("experiment/far.yaml", SLURM)
    arm = {"label": "A", "overrides": ["experiment=far"]}
    write("study/s.yaml", json.dumps({"title": "T", "seeds": 1, "arms": {"a": arm}}))
    chosen = [] if "study" in command else ["experiment=far", "seed=7"]
    typed = [] if command == "train" else ["hydra.launcher.timeout_min=45"]
    repro(*command.split(), *OWN, *chosen, *tiny, *typed, status=1)
    (settings,) = launched
    assert "Slurm" in settings._target_
    assert settings.timeout_min == (30 if command == "train" else 45)
    assert (settings.partition, settings.comment) == ("gpu,long", f"seed {7 if chosen else 0}")
    assert settings.setup == ["module load cuda", 'export A="$HOME"']
    assert settings.additional_parameters == {"mail-type": "END"}


def test_a_typed_launcher_replaces_the_experiments(repro, tiny):
    write("experiment/far.yaml", SLURM)
    repro("train", *OWN, "experiment=far", *tiny, "hydra/launcher=basic")
    assert only_run().status == "completed"


@pytest.mark.parametrize("key", ["run", "sweep"])
def test_hydras_folders_point_to_output_dir(repro, tiny, key):
    write("experiment/e.yaml", f"hydra: {{{key}: {{dir: there}}}}")
    for arguments in ([f"hydra.{key}.dir=there"], [*OWN, "experiment=e"]):
        (warning,) = repro("train", *tiny, *arguments).err.splitlines()
        assert warning.startswith(f"Warning: hydra.{key}.dir") and "output_dir=" in warning
    assert not Path("there").exists()


PLAIN = """\
layers:
  - {_target_: torch.nn.Linear, out_features: 8}
  - {_target_: torch.nn.ReLU%s}
  - {_target_: torch.nn.Linear}
"""


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        ("architecture=plain_mlp architecture.pieces=7", "pieces"),
        ("architecture=stock architecture.pieces=7", "pieces"),
        ("architecture=stock architecture.width=7", "width"),
        ("architecture=stock activation=tanh", "activation"),
        ("architecture=stock architecture.batch_norm=true", "batch_norm"),
        ("architecture.depth=0 architecture.width=7", "width"),
        ("architecture.widen=filters", "widen"),
        ("architecture.batch_norm_affine=false", "batch_norm_affine"),
        ("+architecture.layers.0.dropout=0.1 architecture.input_dropout=0.3", "input_dropout"),
        ("architecture=plain_mlp architecture.pieces=7 architecture.widen=filters", None),
        ("architecture.pieces=5 architecture.width=240 architecture.depth=2", None),
        ("architecture.depth=0", None),
    ],
)
def test_a_key_that_no_layer_takes_is_named(repro, arguments, key):
    write("architecture/stock.yaml", PLAIN % "")
    lines = repro("train", *OWN, *arguments.split(), "--show").err.splitlines()
    expected = [f"Warning: architecture.{key}"] if key else []
    assert [line.partition(" has no effect: ")[0] for line in lines] == expected


def test_dropout_before_an_activation_is_named_once_and_kept(repro, tiny):
    write("architecture/twice.yaml", PLAIN % "")
    write("architecture/once.yaml", PLAIN % ", dropout: 0")
    arguments = "train", "-m", *OWN, *tiny, "architecture.dropout=0.5", "seed=0,1"
    err = repro(*arguments, "architecture=twice").err
    assert err.count("1 (torch.nn.ReLU). Twice in a row, it drops 75%") == 1
    config = Composer(Path("own")).config(["architecture=twice", "architecture.dropout=0.5"])
    assert [layer.dropout for layer in config.architecture.expand({})] == [0, 0.5, 0.5]
    assert "dropout" not in repro(*arguments, "architecture=once").err


def test_a_null_argument_is_named_with_a_remedy_that_works(repro, tiny):
    text = (PLAIN % ", dropout: 0, max_norm: null, momentum: VALUE").replace("ReLU", "BatchNorm1d")
    for value, is_named in (("null", True), ("None", False)):
        write("architecture/a.yaml", text.replace("VALUE", value))
        err = repro("train", *OWN, *tiny, "architecture=a").err
        assert ("default, 0.1. To pass Python's None, write `momentum: None`" in err) == is_named
        assert "max_norm" not in err
    assert len(Store("outputs").runs()) == 2
    assert build("", {"_target_": "torch.nn.BatchNorm1d", "momentum": "None"}, 3).momentum is None


def takes_floats(a: "tuple[float, float]", b=1.5, c=(0.5, 0.5), d=1, e: int | float = 1, f="x"):
    pass


def test_whole_floats_reach_their_target_as_floats(repro, tiny):
    repro("train", *tiny, "optimizer=adam", "optimizer.betas=[0.0,0.99]")
    repro("train", *tiny, "optimizer=adam", "optimizer.betas=[0,0.99]")
    assert only_run().status == "completed"
    adam = {"_target_": "torch.optim.Adam", "betas": [0, 0.99]}
    assert repr(build("", adam, [torch.zeros(1)]).defaults["betas"][0]) == "0.0"
    given = {"a": [0, 1], "b": 2, "c": [1, 0.5], "d": 2, "e": 2, "f": "None"}
    bound = bind("", {"_target_": f"{__name__}.takes_floats"} | given).keywords
    assert repr(list(bound.values())) == "[[0.0, 1.0], 2.0, [1.0, 0.5], 2, 2, 'None']"


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        ("defaults:\n  - optimizer: adam", 2, "`- override /optimizer: adam`"),
        ("defaults:\n  - /optimizer: adam", 2, "`- override /optimizer: adam`"),
        ("defaults:\n  - override optimizer: adam", 2, "`- override /optimizer: adam`"),
        ("defaults:\n  override /optimizer: adam", 2, "Start each entry with a dash"),
        ("defaults:\n  - override /optimizer: adan", 2, "Did you mean 'adam'?"),
        ("seed: 1\noptimizer: adam", 2, "`- override /optimizer: adam`"),
        ("budget: smoke", 1, "budget=smoke"),
        ("seed: 1\noptimizer.lr: 0.02", 2, "`optimizer: {lr: ...}`"),
        ("seed: 1\nname: a\nseed: 2", 3, "already on line 1"),
        ("- seed: 1", 1, "KEY: VALUE"),
        ("name: a\nseed:1\nforce: true", 2, "KEY: VALUE with a space"),
        ("trainer:\n\tmax_epochs: 1", 2, "Use spaces"),
        ('seed: 1\ndata_dir: "C:\\data"', 2, "single quotes"),
        ("seed: 1\ntrainer:\n  max_epoch: 1", 3, "Did you mean 'max_epochs'?"),
        ("optimizer:\n  lr: 0,1", 2, "should be a valid number"),
        ("hydra:\n  launcher:\n    n_jobs: 2", 3, "override /hydra/launcher"),
        ("name: " + "[" * 1000 + "]" * 1000, 1, f"more than {MAX_DEPTH} levels"),
        ("seed: 1\nname: &a [*a]", 2, f"more than {MAX_DEPTH} levels"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_slip_gets_its_file_line_and_remedy(repro, text, line, remedy):
    write("experiment/e.yaml", text)
    err = repro("train", *OWN, "experiment=e", "--show", fails=remedy).err
    assert str(Path("own/experiment/e.yaml")) in err and f"line {line}" in err.lower()
    assert "options" not in err  # the copy in the cache


@pytest.mark.parametrize(("text", "line"), [("seed=1", 1), ("seed:1", 1), ("wandb:\n  mod:", 2)])
def test_a_key_that_is_read_without_a_value_is_named(repro, text, line):
    write("experiment/e.yaml", text)
    err = repro("train", *OWN, "experiment=e", "--show").err
    assert err.startswith("Warning:") and "KEY: VALUE" in err and f"e.yaml, line {line}." in err


def test_a_slip_is_traced_through_defaults_and_only_in_chosen_files(repro):
    write("experiment/e.yaml", "defaults:\n  - override /optimizer: o")
    write("optimizer/o.yaml", "optimizer:\n  _target_: torch.optim.SGD\n  lr: 0.1")
    repro("train", *OWN, "experiment=e", fails="o.yaml, line 1: this file's keys already go under")
    assert "o.yaml" not in repro("train", *OWN, "seed=x", fails="seed: should be").err


@pytest.mark.parametrize("name", ["e.yaml", "experiments/e.yaml", "experiment/e.yaml.txt"])
def test_a_file_in_the_wrong_place_is_named(repro, name):
    write(name, "seed: 3")
    repro("train", *OWN, "experiment=e", fails=f"{Path('own', name)}: is not read as an option")


def test_a_key_of_another_option_names_that_option(repro):
    repro("train", "dataset.path=photos", fails="It comes with dataset=custom.")


def test_show_reads_any_case_of_extension_and_prints_text_as_typed(repro):
    write("experiment/e.YAML", "name: Données/写真")
    assert "name: Données/写真" in repro("train", *OWN, "experiment=e", "--show").out


def test_show_imports_no_target(repro):
    write("leaves_a_mark.py", "open('mark', 'w').close()")
    write("architecture/a.yaml", (PLAIN % ", x: null").replace("torch.nn.ReLU", "leaves_a_mark.A"))
    repro("train", *OWN, "architecture=a", "architecture.dropout=0.5", "--show")
    assert not Path("mark").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train -m seed=range(1000) optimizer.l2=range(1000)", "1,000,000 jobs, and the limit"),
        ("train -m seed=shuffle(range(1000000000000))", "1,000,000,000,000 jobs"),
        ("train -m --config-dir own experiment=e optimizer.l2=range(20)", "200,000 jobs"),
        ("train -m seed=range(0,5,0)", "a step other than 0"),
        ("search search.stages.0.trials=1000000", "1,000,000 jobs"),
        ("study s --config-dir own", "1,000,000 jobs"),
        ("train wandb.tags=" + "[" * 1000 + "]" * 1000, f"more than {MAX_DEPTH} levels"),
    ],
    ids=lambda value: value[:30],
)
def test_what_is_beyond_a_limit_is_refused(repro, arguments, message):
    write("experiment/e.yaml", GRID.replace("range(2)", "range(5000)"))
    write("study/s.yaml", "{title: T, seeds: 1000000, arms: {a: {label: A}}}")
    repro(*arguments.split(), fails=message)
    assert not Path("outputs").exists()


def test_jobs_are_counted_as_they_are_expanded():
    Composer()
    sweep = ["a=range(1,8,3)", "b=range(0,1,0.25)", "c=1,2", "budget=glob(*)", "d=range(5,0,-2)"]
    assert count_jobs(sweep) == len(expand(sweep)) == 3 * 4 * 2 * 3 * 3
    assert expand([f"a=range({MAX_JOBS**3})", "a=1"]) == [(["a=1"], {})]


def test_the_limits_of_yaml_count_aliases():
    check_limits("[" * MAX_DEPTH + "]" * MAX_DEPTH)
    deep = "".join(f"- &a{n + 1} [*a{n}]\n" for n in range(MAX_DEPTH))
    wide = "".join(f"- &a{n + 1} [*a{n}, *a{n}]\n" for n in range(20))
    for text, message in ((deep, "levels deep"), (wide, "100,000 values")):
        with pytest.raises(yaml.YAMLError, match=message):
            check_limits("- &a0 x\n" + text)


def test_an_error_does_not_pass_on_control_characters(repro):
    write("experiment/e.yaml", '"a\\e[31m": 1')
    assert "\x1b" not in repro("train", *OWN, "experiment=e", fails=r"a\x1b[31m").err


@pytest.mark.parametrize("command", ["train", "study", "search", "report", "predict", "export"])
def test_help_says_that_targets_are_code(repro, capfd, command):
    with pytest.raises(SystemExit):
        repro(command, "--help")
    assert "config folder or a run are code" in " ".join(capfd.readouterr().out.split())


@pytest.mark.parametrize("name", ["config.yaml", "result.json"])
def test_a_run_with_a_deeply_nested_file_is_skipped(repro, tiny, name):
    repro("train", *tiny)
    (path,) = Path("outputs/runs").glob(f"*/{name}")
    path.write_text("[" * 100_000 + "]" * 100_000)
    assert f"{name} is damaged" in repro("runs").err


@pytest.mark.parametrize("mode", [[], ["--summary"], ["-m", "seed=0,1"]])
@pytest.mark.parametrize(
    ("group", "text", "place"),
    [
        ("loss", "_target_: repro.nn.losses.CrossEntropy\nsmoothing: 1", ", line 2."),
        ("optimizer", "_target_: torch.optim.Adam\nlr: 0.1\neps: -1", "."),
        ("activation", "pieces: 1\nactivation:\n  _target_: torch.nn.Mishh", ", line 3."),
        ("architecture", "layers:\n  - {_target_: torch.nn.GLU, dim: 9}", ", line 2."),
    ],
)
def test_an_error_in_building_a_target_names_the_users_file(repro, group, text, place, mode):
    write(f"{group}/bad.yaml", text)
    file = Path("own", group, "bad.yaml")
    repro("train", *OWN, f"{group}=bad", *mode, fails=f"See {file}{place}")


def test_an_error_in_a_typed_value_does_not_blame_the_file(repro):
    write("optimizer/good.yaml", "_target_: torch.optim.Adam\nlr: 0.1\neps: 1")
    typed = "optimizer=good", "optimizer.eps=-1"
    assert "good.yaml" not in repro("train", *OWN, *typed, fails="epsilon").err


def test_pieces_that_the_activation_has_anyway_give_no_warning(repro):
    for pieces, warns in ((2, False), (3, True)):
        err = repro("train", "--show", "activation=swiglu", f"architecture.pieces={pieces}").err
        assert ("has no effect" in err) == warns


@pytest.mark.parametrize(
    "override", ["architecture=resnet18", "activation=gelu", "architecture.batch_norm=true"]
)
def test_bench_refuses_a_network_that_the_baseline_cannot_match(repro, override):
    repro("bench", "mnist_mlp", override, fails="the baseline has only maxout layers")
