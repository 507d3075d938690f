"""A result is not lost, and a faulty one does not pass for sound."""

import json
import sys
from pathlib import Path

import pytest
from helpers import ctrl_c, only_run, results

from repro.probes import Saturation
from repro.runs import blow_up, replacement
from repro.runs.folder import RunFolder
from repro.training import checkpoint, lifecycle

PARTS = """import numpy, torch
from repro.probes import Saturation
class Shuffle(torch.nn.Module):
    def __init__(self, in_features: int, saved: bool):
        super().__init__()
        self.register_buffer("order", torch.randperm(in_features), persistent=saved)
    def forward(self, x):
        return x[:, self.order]
class Noise(torch.nn.Module):
    def forward(self, x):
        return x + torch.randn_like(x)
class Centre(torch.nn.Module):
    mean = 0
    def fit(self, chunks):
        self.mean = torch.cat(list(chunks)).mean(0)
    def forward(self, x):
        return (x - self.mean) / 255
class Hoarder(Saturation):
    def observe(self, network, data, memory):
        memory["function"] = lambda: 0
        return super().observe(network, data, memory)
"""


def crash(*_):
    raise RuntimeError("the kettle boiled over")


@pytest.fixture
def parts(monkeypatch):
    Path("sound_parts.py").write_text(PARTS)
    monkeypatch.syspath_prepend(Path.cwd())
    yield
    sys.modules.pop("sound_parts", None)


def with_layer(layer):
    ends = "{_target_:repro.nn.Maxout,units:16,pieces:2}", "{_target_:torch.nn.Linear}"
    layers = f"architecture.layers=[{ends[0]},{layer},{ends[1]}]"
    return layers, "architecture.width=null", "architecture.pieces=null", "trainer.max_epochs=6"


def test_a_network_that_is_not_saved_whole_is_scored_as_trained(repro, tiny, parts):
    whole, partial = (
        with_layer(f"{{_target_:sound_parts.Shuffle,saved:{saved}}}") for saved in ("true", "false")
    )
    assert "state_dict" not in repro("train", *tiny, *whole, "output_dir=whole").err
    repro("train", *tiny, *partial, "trainer.score_test=false")
    for _ in range(2):
        assert "Warning: The saved network does not" in repro("train", *tiny, *partial).err
    assert only_run().result["test_error"] == only_run("whole").result["test_error"] < 0.2
    assert "The saved network does not" in repro("export", only_run().id).err


def test_a_layer_that_draws_noise_is_no_mismatch(repro, tiny, parts):
    repro("train", *tiny, *with_layer("{_target_:sound_parts.Noise}"))
    assert "saved_network_fault" not in only_run().result


def test_preprocessing_that_is_not_saved_whole_is_warned_of(repro, tiny, parts):
    step = "preprocess.steps=[{_target_:sound_parts.Centre}]"
    assert "state outside its state_dict" in repro("train", *tiny, step).err
    assert "test error and predictions are unreliable" in repro("train", *tiny, step, "seed=1").err


@pytest.mark.parametrize("damage", ["cut", "flipped", "empty"])
def test_damaged_weights_are_trained_again(repro, tiny, damage):
    repro("train", *tiny, "probes=[activations]")
    before, folder = results(), only_run().folder
    content = bytearray(folder.weights.read_bytes())
    content[len(content) // 2] ^= 1
    folder.weights.unlink()
    folder.weights.write_bytes({"cut": content[:1000], "flipped": content, "empty": b""}[damage])
    assert ("weights.pt is damaged" in repro("runs").err) == (damage != "flipped")
    repro("export", folder.id, fails="trains it again")
    assert "weights.pt is damaged" in repro("train", *tiny).err
    assert results() == before and list(folder.path.glob("probes/*.json"))
    assert "already finished" in repro("train", *tiny).out


def test_another_runs_weights_are_warned_of(repro, tiny):
    repro("train", *tiny)
    repro("train", *tiny, "seed=1", "output_dir=other")
    only_run("other").folder.weights.replace(only_run().folder.weights)
    assert "is not the file that run" in repro("export", only_run().id).err


@pytest.mark.parametrize("stop", [crash, ctrl_c])
@pytest.mark.parametrize("how", ["force=true", "-m force=true", "probes=[activations]"])
def test_a_result_stays_until_there_is_a_new_one(repro, tiny, wire, in_process, how, stop):
    repro("train", *tiny)
    before, folder, whole = results(), only_run().folder, wire.count
    if "probes" in how:
        repro("runs", "--delete-checkpoints", "--yes")
    files = {path: path.read_bytes() for path in folder.path.glob("[!.]*") if path != folder.log}
    wire.after(5, crash if "-m" in how else stop)
    repro("train", *tiny, *how.split(), fails="")
    assert {path: path.read_bytes() for path in files} == files

    wire.count = 0
    repro("train", *tiny, *[word for word in how.split() if word != "force=true"])
    assert 0 < wire.count <= whole - 4  # it was resumed
    assert results() == before and only_run().result["id"] == folder.id
    assert folder.weights.exists() and not (folder / "replacement").exists()


def test_a_replacement_that_is_cut_short_while_moving_in_is_not_lost(config, wire, monkeypatch):
    lifecycle.train(config())
    before, write_file = results(), replacement.write_file
    with monkeypatch.context() as patch:
        patch.setattr(
            replacement,
            "write_file",
            lambda path, content: (crash if path.name == "weights.pt" else write_file)(
                path, content
            ),
        )
        with pytest.raises(RuntimeError, match="kettle"):
            lifecycle.train(config("force=true"))
    wire.count = 0
    lifecycle.train(config())
    assert (results(), wire.count) == (before, 0) and only_run().folder.weights.exists()


def test_a_run_that_diverges_when_trained_for_a_probe_keeps_its_result(repro, tiny, wire):
    def diverge():
        raise lifecycle.Diverged

    repro("train", *tiny)
    before = results()
    repro("runs", "--delete-checkpoints", "--yes")
    wire.after(2, diverge)
    repro("train", *tiny, "probes=[activations]", fails="keeps its earlier result")
    assert results() == before and "already finished" in repro("train", *tiny).out


def test_probes_of_other_weights_are_set_aside(repro, tiny):
    repro("train", *tiny, "probes=[clean_error]")
    folder = only_run().folder
    folder.write_result(only_run().result | {"weights_sha256": "from another machine"})
    (folder / "model.pt2").touch()
    repro("runs", "--delete-checkpoints", "--yes")
    assert "gave other weights" in repro("train", *tiny, "probes=[activations]").err
    found = sorted((path.parent.name, path.name[:5]) for path in folder.path.glob("probes*/*"))
    assert found == [("probes", "activ"), ("probes.earlier", "clean")]
    assert (folder / "model.pt2").exists()


def test_an_error_in_the_advice_costs_no_run(repro, tiny, monkeypatch):
    monkeypatch.setattr("repro.training.results.advise", crash)
    assert "Warning: There is no advice" in repro("train", *tiny).err
    assert (only_run().status, only_run().result["advice"]) == ("completed", [])


def test_an_error_in_a_probes_summary_costs_no_run(repro, tiny, monkeypatch):
    monkeypatch.setattr(Saturation, "summarise", crash)
    ran = repro("train", *tiny, "probes=[saturation]", fails="The run itself is finished")
    assert only_run().status == "completed" and "Replaying" not in ran.out


def test_a_probe_whose_memory_cannot_be_saved_costs_no_run(repro, tiny, parts):
    repro("train", *tiny, "+probes.mine._target_=sound_parts.Hoarder")
    assert len(list(only_run().folder.path.glob("probes/*.json"))) == 1


@pytest.mark.parametrize(
    ("epochs", "peak"),
    [
        ([(2.3, 0.9), (2.3, 0.9)], None),  # it never learnt
        ([(300, 0.9), (0.2, 0.05)], None),  # it recovered
        ([(0.2, 0.05), (1e4, 0.2)], 1e4),
        ([(0.2, 0.05), (1e20, 0.9), (2.3, 0.9)], 1e20),  # its units died
    ],
)
def test_what_counts_as_blowing_up(epochs, peak):
    history = [
        {"phase": "holdout", "epoch": n, "train/loss": loss, "train/error": error}
        for n, (loss, error) in enumerate(epochs, 1)
    ]
    history.append({"phase": "retrain", "epoch": 1, "train/loss": 0.1, "train/error": 0.0})
    (folder := RunFolder(Path("run"))).write_rows(history)
    assert (blow_up.peak_loss(history), blow_up.history_blew_up(folder)) == (peak, bool(peak))


def test_a_loss_that_blew_up_is_marked_in_every_listing(repro, tiny, in_process):
    ran = repro("train", "-m", *tiny, "optimizer.lr=0.1,3000")
    assert "blew up in 1 of the 1 run(s) with optimizer.lr=3000." in ran.out
    assert "blew up but stayed finite: optimizer.lr=3000" in ran.err
    assert ran.out.count("but its loss blew up.") == 1
    assert "blew up to" in repro("train", *tiny, "optimizer.lr=3000").err
    for arguments in ([], ["--group"]):
        rows = json.loads(repro("runs", *arguments, "--format", "json").out)
        assert {row["optimizer.lr"]: row["blew_up"] for row in rows} == {0.1: False, 3000: True}
    assert "blew_up" in repro("runs", "--diff").out
    assert "blew_up" not in repro("runs", "optimizer.lr=0.1").out
    (row,) = json.loads(repro("runs", "blew_up=true", "--format", "json").out)
    assert row["status"] == "completed"
    repro("report")
    scripts = Path("outputs/report/explorer").glob("*.js")
    assert sum(path.read_text("utf-8").count("Its training loss blew") for path in scripts) == 1


def test_an_epoch_writes_no_more_for_the_epochs_before_it(config, monkeypatch):
    resolved = config("protocol=full", "protocol.epochs=40", "trainer.max_epochs=null")
    folder, save = lifecycle.folder_of(resolved), checkpoint.Checkpointer._save
    sizes, files = [], set()

    def measured(*arguments):
        save(*arguments)
        sizes.append(folder.checkpoints[0].stat().st_size)
        files.add((folder.metrics.stat().st_ino, folder.checkpoint_history.stat().st_ino))

    monkeypatch.setattr(checkpoint.Checkpointer, "_save", measured)
    lifecycle.train(resolved)
    assert len(sizes) == 40 and max(sizes) <= sizes[0] + 128
    assert len(files) == 1  # they were appended to, and never replaced
    assert not list(folder.path.glob("checkpoint*"))


@pytest.mark.parametrize("damage", ["half a row", "no metrics", "no copy", "neither"])
def test_a_run_resumes_whatever_became_of_its_history(repro, tiny, wire, damage):
    repro("train", *tiny, "output_dir=unbroken")
    whole = wire.count
    wire.after(13, crash)  # after three epochs of four updates
    repro("train", *tiny, fails="kettle")
    folder = only_run().folder
    if damage == "half a row":
        for path in (folder.metrics, folder.checkpoint_history):
            path.write_bytes(path.read_bytes()[:-30])
        assert len(folder.rows()) == 2
    if damage in ("no metrics", "neither"):
        folder.metrics.unlink()
    if damage in ("no copy", "neither"):
        folder.checkpoint_history.write_bytes(b"\0" * 9999)
    wire.count = 0
    repro("train", *tiny)
    assert wire.count == whole - (0 if damage == "neither" else 12)
    assert results() == results("unbroken")
