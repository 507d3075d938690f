"""predict, export and load_run."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, blobs, only_run, write_npz
from PIL import Image

from repro import load_run
from repro.errors import UserError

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


@pytest.mark.parametrize(
    "arguments",
    [
        ["preprocess=gcn_zca"],
        ["preprocess=gcn_lcn", "architecture=maxout_svhn", "architecture.width=4"],
    ],
)
def test_a_loaded_run_and_its_export_give_the_runs_predictions(repro, arguments):
    run = train(repro, (8, 8, 3), *arguments)
    images = torch.from_numpy(blobs(30, (8, 8, 3), seed=1)[0]).permute(0, 3, 1, 2).float()
    state = torch.get_rng_state()
    network = load_run(run.id)
    assert torch.equal(state, torch.get_rng_state()) and network.classes == NAMES.tolist()
    logits = network(images).detach()
    assert (
        logits.argmax(1).tolist() == np.load(run.folder / "predictions.npz")["predicted"].tolist()
    )

    repro("export", run.id, "-o", "net.pt2")
    torch.save((images, logits), "expected.pt")
    code = """
import sys, torch
sys.modules["repro"] = None  # importing it now fails
images, logits = torch.load("expected.pt")
program = torch.export.load("net.pt2").module()
for count in (1, 30):
    torch.testing.assert_close(program(images[:count]), logits[:count], rtol=1e-4, atol=1e-4)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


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
