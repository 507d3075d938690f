"""Starting from another run's weights, freezing layers, and the network that ships by name."""

import json
import shutil
from pathlib import Path

import pytest
import ship_network
import torch
from helpers import blobs, ctrl_c, results, write_npz
from PIL import Image

from repro import load_run
from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.data import Images
from repro.errors import UserError
from repro.inference import initial_weights
from repro.inference.build import build_network
from repro.inference.pixel_ranges import PixelRanges
from repro.launch.planning import make_plan
from repro.launch.sweeper import Sweeper
from repro.runs import store
from repro.signals import Interrupted
from repro.training import lifecycle
from repro.training.preparation import resolve_config
from repro.training.results import _pixel_ranges

QUICK = "trainer.max_epochs=2 trainer.batch_size=32 trainer.precision=fp32 trainer.device=cpu"
CNN = (
    "architecture.layers=[{_target_:repro.nn.MaxoutConv2d,units:3,pieces:2,kernel_size:3},"
    "{_target_:torch.nn.Linear}]"
)


def finish(resolved):
    assert lifecycle.train(resolved)["status"] == "completed"
    return lifecycle.folder_of(resolved)


def tuning(source, *overrides, **data):
    """The config of a new process that names only its data and the source."""
    initial_weights._latest.clear()
    path = write_npz(f"new-{len(list(Path().glob('new-*')))}.npz", **data)
    given = [*QUICK.split(), "dataset=custom", f"dataset.path={path}", "init=from_run"]
    return resolve_config(Composer().config([*given, f"init.run={source}", *overrides]))


def same(one, other):
    pairs = zip(one.state_dict().values(), other.state_dict().values(), strict=True)
    return all(torch.equal(a, b) for a, b in pairs)


@pytest.fixture
def source(config):
    return finish(config("protocol=holdout"))


@pytest.mark.parametrize(
    ("classes", "overrides", "keeps_output"),
    [(3, [], True), (3, ["init.new_output=true"], False), (4, [], False)],
)
def test_it_takes_the_sources_architecture_and_weights(source, classes, overrides, keeps_output):
    start = build_network(tuning(source.id, *overrides, classes=classes), (1, 8, 8), classes)
    trained = load_run(source.id).network
    assert same(start[:-1], trained[:-1])
    if keeps_output:
        assert same(start[-1], trained[-1])
    else:
        assert 0 < start.y.layer.weight.abs().max() <= 0.005 and not start.y.layer.bias.any()


def test_as_many_classes_with_other_names_get_a_new_output_layer(source):
    resolved, (x, y) = tuning(source.id), blobs(9, (1, 8, 8))
    assert not resolved.init.spec()["new_output"]
    renamed = Images(x, y, x, y, ["a", "b", "c"])
    assert initial_weights.resolve(resolved, renamed).init.spec()["new_output"]


def test_a_table_needs_the_sources_columns(config):
    rows = "".join(f"{n % 7},{n % 5},{n % 2}\n" for n in range(60))
    for name, header in (("a", "x,y"), ("b", "y,x")):
        Path(f"{name}.csv").write_text(f"{header},label\n{rows}")
    source = finish(config("protocol=holdout", "dataset.path=a.csv"))
    tuned = finish(tuning(source.id, "dataset.path=a.csv", "architecture.freeze=1"))
    assert same(load_run(tuned.id).preprocessing, load_run(source.id).preprocessing)
    with pytest.raises(UserError, match="Where it has 'x', this table has 'y'"):
        tuning(source.id, "dataset.path=b.csv")


def test_the_id_depends_on_the_weights_and_not_on_their_name(source, config):
    def id_of(reference, *overrides):
        return lifecycle.folder_of(tuning(reference, *overrides)).id

    copy = shutil.copytree(source.path, "a copy (1)")
    ids = {id_of(source.id), id_of(source.id[:5]), id_of(copy), id_of(source.path)}
    assert ids == {id_of(source.id, "architecture.freeze=0")}
    shutil.copy(finish(config("protocol=holdout", "seed=1")).weights, copy)
    assert len({*ids, id_of(copy), id_of(source.id, "architecture.freeze=1")}) == 3


def test_it_resumes_and_opens_after_the_source_is_deleted(source, wire, repro):
    finish(tuning(source.path, "protocol=retrain", "output_dir=whole", classes=4))
    resolved = tuning(source.path, "protocol=retrain", "output_dir=stopped", classes=4)
    wire.after(3, ctrl_c)
    with pytest.raises(Interrupted):
        lifecycle.train(resolved)
    shutil.rmtree("outputs")
    initial_weights._latest.clear()
    folder = lifecycle.folder_of(resolved)
    repro("train", "--from", folder.id, "output_dir=stopped")
    assert results("stopped") == results("whole")
    repro("runs", "output_dir=stopped", "--delete-checkpoints", "--yes")
    assert not list(folder.path.glob("*.pt"))
    initial_weights._latest.clear()
    (initial,) = Path("whole").rglob("initial-*.pt")
    initial.unlink()
    assert load_run(folder.id, "whole")(torch.zeros(1, 1, 8, 8)).shape == (1, 4)


def test_it_keeps_the_whitening_that_the_weights_were_trained_with(config):
    source = finish(config("protocol=holdout", "preprocess=gcn_zca"))
    tuned = finish(tuning(source.id, classes=4))
    assert same(load_run(tuned.id).preprocessing, load_run(source.id).preprocessing)
    assert "saved_network_fault" not in tuned.result()


@pytest.mark.parametrize("layers", [[], [CNN]])
@pytest.mark.parametrize("channels", [(1, 3), (3, 1)])
def test_grey_and_colour_networks_convert_exactly(config, layers, channels):
    before, after = ((8, 8, count) for count in channels)
    source = finish(
        config("protocol=holdout", f"dataset.path={write_npz('a.npz', before)}", *layers)
    )
    start = build_network(tuning(source.id, shape=after), (channels[1], 8, 8), 3).eval()
    old, new = (torch.rand(2, 1, 8, 8),) * 2
    expected = load_run(source.id).network(old.expand(-1, channels[0], -1, -1))
    torch.testing.assert_close(start(new.expand(-1, channels[1], -1, -1)), expected)


@pytest.mark.parametrize(
    ("overrides", "data", "message"),
    [
        ([], {"shape": (12, 12)}, "Add dataset.size=8"),
        (["architecture=plain_mlp"], {}, "Leave out `architecture`"),
        (["architecture.depth=1"], {}, "Leave out `architecture`"),
        (["init.run=nothing"], {}, "init.run: 'nothing' is neither"),
        (["architecture.freeze=3"], {}, "2 trains only the output layer"),
    ],
)
def test_what_does_not_fit_is_refused_with_the_remedy(source, overrides, data, message):
    with pytest.raises(UserError, match=message):
        tuning(source.id, *overrides, **data)


def test_frozen_layers_escape_weight_decay_max_norm_and_batch_norm(config):
    source = finish(config("protocol=holdout", "architecture.batch_norm=true"))
    overrides = "architecture.freeze=1", "architecture.max_norm=0.1", "optimizer.l2=0.1"
    before = load_run(source.id).network
    after = load_run(finish(tuning(source.id, *overrides)).id).network
    assert same(before[0], after[0]) and not same(before[1], after[1])
    for block in after[1:]:
        assert block.layer.weight.norm(dim=1).max().item() == pytest.approx(0.1, rel=1e-4)


def test_a_study_of_fine_tuning_follows_its_own_recipe(source):
    overrides = [
        *QUICK.split(),
        "dataset=custom",
        f"dataset.path={write_npz('new.npz', classes=4)}",
    ]
    study = {
        "title": "Tuning",
        "seeds": 1,
        "overrides": [*overrides, "init=from_run", f"init.run={source.id}"],
        "arms": {"tuned": {"label": "Tuned"}},
    }
    Path("mine/study").mkdir(parents=True)
    Path("mine/study/tuning.yaml").write_text(json.dumps(study))
    composer = Composer(Path("mine"))
    planned = make_plan("tuning", load_study(composer, "tuning"), [], Sweeper(composer, []))
    assert planned.plan.changes == [] and planned.jobs[0].config.init.spec()["new_output"]


@pytest.fixture
def shipped(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SHIPPED", tmp_path / "package" / "pretrained")
    overrides = ["budget=smoke", "architecture.width=4", f"output_dir={tmp_path / 'trained'}"]
    run = finish(resolve_config(Composer().config([*overrides, f"data_dir={tmp_path}"])))
    return ship_network.ship(run)


def test_the_shipped_network_is_found_by_name_and_never_written_to(shipped, repro, tmp_path):
    files = {path.name: path.read_bytes() for path in shipped.path.iterdir()}
    assert files.keys() == {"config.yaml", "result.json", "weights.pt", "pixel_ranges.json"}
    assert not any(str(tmp_path).encode() in content for content in files.values())
    Path("mnist").mkdir()  # a folder of data is not a run
    Image.fromarray(blobs(1, (28, 28))[0][0]).save("digit.png")
    assert "digit.png" in repro("predict", "mnist", "digit.png").out
    assert json.loads(repro("eval", "mnist", "--format", "json").out)[0]["error"] > 0
    repro("export", "mnist")
    assert Path("mnist.pt2").exists() and load_run("mnist").input_shape == (1, 28, 28)
    assert tuning("mnist", shape=(28, 28)).init.spec()["run"] == "mnist"
    assert {path.name: path.read_bytes() for path in shipped.path.iterdir()} == files


def test_your_own_run_folder_called_mnist_comes_first_with_a_warning(shipped, source):
    shutil.copytree(source.path, "mnist")
    with pytest.warns(UserWarning, match="Using your own run"):
        assert load_run("mnist").input_shape == (1, 8, 8)
    with pytest.raises(UserError, match="data or weights that others do not have"):
        ship_network.ship(source)


def test_the_pixel_ranges_are_measured_once_for_a_data_set(monkeypatch):
    x, y = blobs(1400, (1, 28, 28))
    images = Images(x, y, x[:3], y[:3], ["a", "b", "c"])
    expected = PixelRanges.measure(x)
    first = _pixel_ranges(images)
    monkeypatch.delattr(PixelRanges, "measure")
    assert _pixel_ranges(images) == first and first.count == expected.count
    assert {name: tuple(pair) for name, pair in first.ranges.items()} == expected.ranges
