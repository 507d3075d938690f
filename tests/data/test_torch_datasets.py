"""A torch Dataset as a data set."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import TINY, blobs, only_run, write_folders, write_idx
from PIL import Image
from torch.utils.data import IterableDataset, Subset, TensorDataset

from repro.data.formats.torch_dataset import from_datasets
from repro.data.load import load
from repro.errors import UserError

X, Y = blobs(30, (6, 5, 3))
PLANES = torch.tensor(X).permute(0, 3, 1, 2)
PAIRS = TensorDataset(PLANES, torch.tensor(Y))


class Stream(IterableDataset):
    def __iter__(self):
        return zip(X, Y, strict=True)


class Noisy(TensorDataset):
    def __getitem__(self, index):
        return torch.rand(1, 4, 4), index % 3


@pytest.mark.parametrize(
    "dataset",
    [
        PAIRS,
        TensorDataset(PLANES / 255, torch.tensor(Y)[:, None].float()),
        [(Image.fromarray(x), str(y)) for x, y in zip(X, Y, strict=True)],
        [{"img": x, "label": y} for x, y in zip(X, Y, strict=True)],
        Stream(),
    ],
)
def test_items_of_every_usual_form_give_the_same_images(dataset):
    images = from_datasets((dataset, dataset), "mine")
    np.testing.assert_array_equal(images.x_train, PLANES.numpy(), strict=True)
    assert (images.y_test.tolist(), images.classes) == (Y.tolist(), ["0", "1", "2"])


@pytest.mark.parametrize(
    ("returned", "counts"),
    [
        (PAIRS, (24, 6)),
        ({"train": PAIRS, "val": Subset(PAIRS, range(4))}, (30, 4)),
        ((PAIRS, Subset(PAIRS, range(4)), Subset(PAIRS, range(5))), (34, 5)),
    ],
)
def test_the_splits_are_used_as_those_of_files_are(returned, counts):
    images = from_datasets(returned, "mine")
    assert (len(images.y_train), len(images.y_test)) == counts


def test_torchvisions_classes_give_their_splits_and_class_names():
    write_idx(Path("data/FashionMNIST/raw"), packed=False)
    images = load({"_target_": "torchvision.datasets.FashionMNIST"}, "data").images
    assert (len(images.y_train), len(images.y_test), images.classes[1]) == (60, 20, "Trouser")
    root = str(write_folders(Path("pets"), X, Y, ["cat", "dog", "emu"]))
    images = load({"_target_": "torchvision.datasets.ImageFolder", "root": root}, None).images
    assert (images.classes, images.shape) == (["cat", "dog", "emu"], (3, 6, 5))
    with pytest.raises(UserError, match=r"KMNIST cannot be built.*not found"):
        load({"_target_": "torchvision.datasets.KMNIST"}, "data")


def test_a_random_transform_is_warned_of_and_leaves_the_id_alone(warned):
    first = from_datasets(Noisy(PLANES), "mine")
    torch.rand(1)
    assert from_datasets(Noisy(PLANES), "mine").fingerprint == first.fingerprint
    assert "does not augment" in warned[0]


@pytest.mark.parametrize(
    ("returned", "cause"),
    [
        ((X, Y), "must return repro.data.Images, a torch Dataset"),
        ({"train": PAIRS, "extra": PAIRS}, "with the keys train, val and test"),
        (TensorDataset(PLANES), "no pair"),
        (TensorDataset(PLANES, torch.ones(30, 3)), r"a label of shape \(3,\)"),
        (TensorDataset(PLANES, torch.arange(30) / 7), "neither whole numbers nor strings"),
        (TensorDataset(PLANES / 64 - 2, torch.tensor(Y)), "Save raw pixels"),
        ([(X[0], 0)] * 4 + [(X[0, :4], 1)], "item 4 has shape"),
        ((Subset(PAIRS, range(2)), PAIRS), "labels that training lacks: 2"),
        ((PAIRS, Subset(PAIRS, [])), "has no items"),
        (Subset(PAIRS, range(10**9)), "the limit is"),
    ],
)
def test_a_bad_dataset_is_refused_with_the_cause(returned, cause):
    with pytest.raises(UserError, match=cause):
        from_datasets(returned, "mine")


OWN = """
import torch

class Points(torch.utils.data.Dataset):
    classes = ["left", "right"]

    def __init__(self, count: int, train: bool = True):
        self.x = torch.randn(count, 3, generator=torch.Generator().manual_seed(int(train)))
        self.x[:, 0] += self.x[:, 0].sign()

    def __len__(self):
        return len(self.x)

    def __getitem__(self, index):
        return self.x[index] * 1000, int(self.x[index, 0] > 0)
"""


def test_a_dataset_of_features_is_trained_on_and_evaluated(repro, monkeypatch):
    monkeypatch.syspath_prepend(Path("mine").resolve())
    Path("mine/dataset").mkdir(parents=True)
    Path("mine/own_points.py").write_text(OWN)
    Path("mine/dataset/points.yaml").write_text("{_target_: own_points.Points, count: 200}")
    repro("train", "--config-dir", "mine", "dataset=points", *TINY)
    run = only_run()
    (entry,) = json.loads(repro("eval", run.id, "dataset.count=50", "--format", "json").out)
    assert entry["examples"] == 50 and max(entry["error"], run.result["test_error"]) < 0.1
    assert [c["class"] for c in entry["classes"]] == ["left", "right"]

    config = run.folder / "config.yaml"
    config.write_text(config.read_text().replace("t_: own_points.Points", "t_: math.sqrt"))
    repro("eval", run.id, fails="math.sqrt, which is neither a Dataset nor in a file of your own")
