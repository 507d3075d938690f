"""predict, export and load_run."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT, TINY, blobs, only_run, write_folders, write_npz
from PIL import Image

from repro import load_run
from repro.data import custom, mnist_sample
from repro.errors import UserError
from repro.inference.classifier import Classifier
from repro.inference.pixel_ranges import PixelRanges

NAMES = np.array(["ant", "bee", "cow"])


def train(repro, shape, *arguments):
    """A run whose training data and cache are gone."""
    write_npz(Path("data.npz"), shape, y_train=NAMES[blobs(150)[1]], y_test=NAMES[blobs(30)[1]])
    repro("train", "dataset=custom", "dataset.path=data.npz", *TINY, "protocol=holdout", *arguments)
    Path("data.npz").unlink()
    shutil.rmtree("cache", ignore_errors=True)
    return only_run()


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("REPRO_CACHE_DIR", str(tmp_path / "cache"))


def test_predict_converts_size_and_colour_and_ranks_the_classes(repro):
    run = train(repro, (8, 8), "trainer.max_epochs=15")
    x, _ = blobs(3, seed=1)
    Image.fromarray(x[0]).save("a.png")
    Image.fromarray(x[1]).convert("RGB").resize((64, 48), Image.Resampling.NEAREST).save("b b.JPG")
    Image.fromarray(255 - x[2]).save("c.png")
    Path("bad.png").write_text("no picture")
    lines = repro(
        "predict", run.id[:4], "a.png", "bad.png", "b b.JPG", fails="bad.png: cannot be read"
    ).out.splitlines()
    lines += repro("predict", run.folder.path, "c.png", "--invert").out.splitlines()
    assert [line.split(": ")[1][:3] for line in lines] == ["ant", "bee", "cow"]
    shares = [float(share) for share in re.findall(r"([\d.]+)%", lines[0])]
    assert shares == sorted(shares, reverse=True) and sum(shares) == pytest.approx(100, abs=0.2)


def test_predict_reads_folders_and_says_what_it_skips(repro):
    run = train(repro, (8, 8))
    write_folders(Path("new"), *blobs(3))
    Path("new/notes.txt").touch()
    Path("new/.hidden.png").touch()
    Path("empty").mkdir()
    ran = repro("predict", run.id, "empty", "new", "new/0/0.png", fails="empty: this folder has no")
    files = [Path(line.split(": ")[0]) for line in ran.out.splitlines()]
    assert files == [Path("new", str(n), f"{n}.png") for n in (0, 1, 2, 0)]
    assert re.search(r"^Warning: Skipped.*notes\.txt", ran.err, re.M) and "hidden" not in ran.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs links, and control characters in names")
def test_predict_follows_links_once_and_keeps_names_as_text(repro):
    write_npz(Path("data.npz"), x_test=None, y_test=None, y_train=["=1+1", "\x1b[2J", "é,"] * 50)
    repro("train", "dataset=custom", "dataset.path=data.npz", *TINY, "protocol=holdout")
    name = "@new/link/a\x1b[31m\u202f.png"
    Path("@new").mkdir()
    Path("@new/link").symlink_to(write_folders(Path("real"), *blobs(1)).resolve() / "0")
    Path("@new/link/loop").symlink_to(Path("@new").resolve())
    Path("@new/link/0.png").rename(name)
    Path("@new/bad\x1b.png").touch()
    text, table, listing = (
        repro("predict", only_run().id, "@new", "--format", form, fails=r"bad\x1b.png")
        for form in ("text", "csv", "json")
    )
    assert all("\x1b" not in ran.out + ran.err for ran in (text, table, listing))
    (row,), (entry,) = csv.DictReader(io.StringIO(table.out)), json.loads(listing.out)
    assert row["file"] == "'@new/link/a\\x1b[31m\u202f.png" and entry["file"] == name
    assert {row["class"], row["class_2"], row["class_3"]} == {"'=1+1", r"\x1b[2J", "é,"}
    assert {top["class"] for top in entry["top"]} == {"=1+1", "\x1b[2J", "é,"}


def test_csv_and_json_hold_the_networks_probabilities(repro):
    run = train(repro, (8, 8))
    x, y = blobs(3)
    write_folders(Path("new"), x, y)
    expected = load_run(run.id)(torch.tensor(x[:, None])).softmax(1).topk(2)
    table, listing = (
        repro("predict", run.id, "new", "--top", 2, "--format", form).out
        for form in ("csv", "json")
    )
    header, *rows = csv.reader(io.StringIO(table))
    assert header == ["file", "class", "probability", "class_2", "probability_2", "warning"]
    for row, entry, values, indices in zip(rows, json.loads(listing), *expected, strict=True):
        assert row[1:5:2] == [top["class"] for top in entry["top"]] == list(NAMES[indices.numpy()])
        assert list(map(float, row[2:5:2])) == pytest.approx(values.tolist(), abs=1e-5)
        assert [entry["file"], entry["class"], str(entry["probability"])] == row[:3]


@pytest.mark.parametrize("path", ["data.npz", "folders"])
def test_predict_resizes_as_training_did(repro, path):
    write_npz(Path("data.npz"), (20, 30, 3))
    write_folders(Path("folders"), *blobs(60, (20, 30, 3)))
    repro("train", "dataset=custom", f"dataset.path={path}", "dataset.size=8", *TINY)
    repro("predict", only_run().id, "folders/0/0.png", "--save-inputs", "seen")
    seen, images = np.asarray(Image.open("seen/1-0.png")), custom(path, size=8)
    known = np.concatenate([images.x_train, images.x_test])
    assert (known == seen.transpose(2, 0, 1)).all((1, 2, 3)).any()


def test_predict_warns_of_a_picture_unlike_the_training_data(repro):
    run = train(repro, (8, 8))
    x = blobs(150)[0] // 3
    PixelRanges.measure(x[:, None]).save(run.folder)
    for name, pixels in {"like": x[0], "negative": 255 - x[0], "flat": 0 * x[0] + 255}.items():
        Image.fromarray(pixels).save(f"{name}.png")
    assert not repro("predict", run.id, "like.png").err
    assert not repro("predict", run.id, "negative.png", "--invert").err
    assert "Try it without --invert" in repro("predict", run.id, "like.png", "--invert").err
    negative, flat = repro("predict", run.id, "negative.png", "flat.png").err.splitlines()
    assert negative.startswith("Warning: negative.png: it is unlike the training images")
    assert "is brighter" in negative and negative.endswith("Try it with --invert.")
    assert "has less contrast" in flat and "--invert" not in flat

    (run.folder / "pixel_ranges.json").write_text("[]")
    assert (
        "Warning: " + str(run.folder / "pixel_ranges.json")
        in repro("predict", run.id, "like.png").err
    )


def test_a_run_without_recorded_ranges_is_judged_by_its_mistakes(repro):
    published = ROOT / "outputs/published/runs/26124203af4e"
    digit = mnist_sample().x_test[0, 0]
    Image.fromarray(digit).save("light.png")
    Image.fromarray(255 - digit).save("dark.png")
    ran = repro("predict", published, "light.png", "dark.png", "--prepare", "resize")
    assert re.fullmatch(r"Warning: dark.png: .* Try it with --invert.\n", ran.err)


def test_only_a_net_for_28_by_28_takes_digits_and_only_mnists_by_default(repro):
    run = train(repro, (28, 28))
    Image.fromarray(picture := blobs(1, (28, 28))[0][0]).save("a.png")
    for prepare, unchanged in (("auto", True), ("digit", False)):
        repro("predict", run.id, "a.png", "--prepare", prepare, "--save-inputs", "seen")
        assert np.array_equal(Image.open("seen/1-a.png"), picture) == unchanged
    repro("predict", run.id, "a.png", "--save-inputs", "a.png", fails="with --save-inputs")
    shutil.rmtree("outputs")
    repro("predict", train(repro, (8, 8)).id, "a.png", "--prepare", "digit", fails="1 x 8 x 8")


CONVOLUTIONAL = "architecture=maxout_svhn architecture.width=4"
EXPORTED = {
    "zca": "preprocess=gcn_zca",
    "lcn": f"{CONVOLUTIONAL} preprocess=gcn_lcn",
    "norm": "architecture.batch_norm=true",
    "bare": f"{CONVOLUTIONAL} architecture.batch_norm=true architecture.batch_norm_affine=false",
}
WITHOUT_THE_PACKAGE = """
import sys, torch
sys.modules["repro"] = None  # importing it now fails
for name in sys.argv[1:]:
    print(name, flush=True)
    images, logits = torch.load(f"{name}.pt")
    program = torch.export.load(f"{name}.pt2").module()
    for count in (1, 30):
        torch.testing.assert_close(program(images[:count]), logits[:count], rtol=1e-4, atol=1e-4)
"""


def test_a_loaded_run_and_its_export_give_the_runs_predictions(repro):
    """One process checks all the exports, because starting it takes longer than they do."""
    images = torch.from_numpy(blobs(30, (8, 8, 3), seed=1)[0]).permute(0, 3, 1, 2).float()
    for name, arguments in EXPORTED.items():
        run = train(repro, (8, 8, 3), *arguments.split())
        state = torch.get_rng_state()
        network = load_run(run.id)
        assert torch.equal(state, torch.get_rng_state()) and network.classes == NAMES.tolist()
        logits = network(images).detach()
        predicted = np.load(run.folder / "predictions.npz")["predicted"]
        assert logits.argmax(1).tolist() == predicted.tolist(), name
        repro("export", run.id, "-o", f"{name}.pt2")
        torch.save((images, logits), f"{name}.pt")
        shutil.rmtree("outputs")
    subprocess.run([sys.executable, "-c", WITHOUT_THE_PACKAGE, *EXPORTED], check=True)


def test_loading_a_run_builds_modules_and_calls_nothing_else(repro):
    config = train(repro, (8, 8)).folder / "config.yaml"
    text = (
        config.read_text()
        .replace("repro.data.Scale", "os.mkdir")
        .replace("divisor: 255", "path: called")
    )
    config.write_text(text)
    with pytest.raises(UserError, match=r"must be a subclass of torch\.nn\.Module"):
        load_run(config.parent)
    assert not Path("called").exists()


@pytest.mark.parametrize(
    "forward", [lambda _, x: x.reshape(len(x), -1), lambda _, x: x if x.sum() > 0 else -x]
)
def test_a_network_that_cannot_be_traced_is_refused_with_the_remedy(repro, monkeypatch, forward):
    run = train(repro, (8, 8))
    monkeypatch.setattr(Classifier, "forward", forward)
    repro("export", run.id, fails="write x.shape[0] for len(x)")
    assert not (run.folder / "model.pt2").exists()
