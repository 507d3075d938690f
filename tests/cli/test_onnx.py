"""repro export to ONNX, checked with onnxruntime."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
import torch
from helpers import ROOT, TINY, blobs, only_run, write_npz

from repro import load_run

CNN = "architecture=maxout_cifar_small", "architecture.width=4", "preprocess=gcn_zca"


@pytest.mark.parametrize("kind", ["mlp", "cnn", "table"])
def test_onnxruntime_gives_the_runs_logits_at_any_batch_size(repro, kind):
    shape = {"mlp": (1, 8, 8), "cnn": (3, 12, 12), "table": (5,)}[kind]
    x, y = blobs(60, shape)
    if kind == "table":
        pd.DataFrame(x, columns=list("abcdé")).assign(label=y).to_csv(path := "t.csv")
    else:
        path = write_npz("a.npz", shape)
    settings = CNN if kind == "cnn" else ()
    repro("train", "dataset=custom", f"dataset.path={path}", *TINY, *settings)
    ran, net = repro("export", only_run().id, "-o", "out/net.onnx"), load_run(only_run().id)
    assert ran.err == "" and [file.name for file in Path("out").iterdir()] == ["net.onnx"]
    onnx.checker.check_model("out/net.onnx", full_check=True)
    assert str(ROOT).encode() not in Path("out/net.onnx").read_bytes()

    session = onnxruntime.InferenceSession("out/net.onnx")
    (given,), names = session.get_inputs(), session.get_modelmeta().custom_metadata_map
    assert given.name == ("features" if kind == "table" else "pixels")
    assert given.shape == ["batch", *shape]
    assert json.loads(names["classes"]) == ["0", "1", "2"]
    assert json.loads(names.get("columns", "[]")) == (list("abcdé") if kind == "table" else [])
    for count in (1, 7):
        batch = x[:count].astype(np.float32)
        (logits,) = session.run(["logits"], {given.name: batch})
        expected = net(torch.tensor(batch)).detach().numpy()
        np.testing.assert_allclose(logits, expected, rtol=0, atol=1e-4 * np.ptp(expected))


def test_without_the_extra_only_onnx_is_refused(repro, tiny, monkeypatch):
    repro("train", *tiny)
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    repro("export", only_run().id, "-o", "net.ONNX", fails="pip install onnx onnxscript")
    repro("export", only_run().id, "-o", "net.bin")
    with Path("net.bin").open("rb") as file:
        assert torch.export.load(file).module()(torch.ones(5, 1, 8, 8)).shape == (5, 3)
