"""MNIST, CIFAR and SVHN files as people have them, and downloads from a loopback server."""

import gzip
import pickle
import socket
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    TINY,
    blobs,
    idx_bytes,
    md5,
    only_run,
    serving,
    write_cifar,
    write_folders,
    write_idx,
    write_svhn,
)

from repro import load_run
from repro.compose.composer import Composer
from repro.data import load as loading
from repro.data.formats.sample import SAMPLE
from repro.errors import UserError

WRITERS = {
    "mnist": write_idx,
    "fashion_mnist": write_idx,
    "cifar10": write_cifar,
    "cifar100": lambda folder: write_cifar(folder, 100),
    "svhn": write_svhn,
}
IMAGES = "train-images-idx3-ubyte"


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("REPRO_CACHE_DIR", str(tmp_path / "cache"))


def load(name, *words, folder="data"):
    loading._load.cache_clear()
    return loading.load(Composer().config([f"dataset={name}", *words]).dataset.spec(), folder)


def files_in(folder):
    return sorted(path for path in Path(folder).rglob("*") if path.is_file())


def test_the_sample_is_small_balanced_and_known():
    dataset = load("mnist_sample")
    assert dataset.identity == "mnist_sample" and SAMPLE.stat().st_size < 1_500_000
    assert np.bincount(dataset.images.y_train).tolist() == [500] * 10
    assert dataset.images.x_test.shape == (1000, 1, 28, 28)


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_downloaded_once_and_trains(repro, name):
    sums = WRITERS[name](Path("host"))
    with serving(Path("host").resolve()) as server:
        words = [f"dataset={name}", *sums, f"dataset.mirrors=['{server.url}/dead','{server.url}']"]
        repro("train", *words, *TINY, "protocol=holdout")
        asked = len(server.requests)
        shown = repro("data", *words).out
        assert len(server.requests) == asked
    assert only_run().status == "completed"
    assert (
        str(Path("cache/downloads", name)) in shown and "no: results on it are indicative" in shown
    )
    assert [path.name for path in files_in("cache/downloads")] == [
        path.name for path in files_in("host")
    ]


@pytest.mark.parametrize("name", ["mnist", "cifar10", "svhn"])
@pytest.mark.parametrize("fault", ["breaks off", "spoilt", "dead"])
def test_a_bad_download_is_never_taken_for_the_data(repro, name, fault):
    sums = WRITERS[name](Path("host"))
    names = [path.name for path in files_in("host")]
    with serving(Path("host").resolve()) as server, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = {
            "breaks off": f"{server.url}/breaking",
            "spoilt": server.url,  # with the official sums, which these files lack
            "dead": f"http://127.0.0.1:{closed.getsockname()[1]}",
        }[fault]
        words = [
            f"dataset={name}",
            f"dataset.mirrors=['{url}']",
            *([] if fault == "spoilt" else sums),
        ]
        message = repro("train", *words, fails="Could not download").err
    assert all(file in message for file in names) and str(Path("cache/downloads", name)) in message
    assert not files_in("cache") and not Path("outputs").exists()


def test_a_spoilt_file_in_the_cache_is_fetched_again(repro):
    sums = write_idx(Path("host"))
    with serving(Path("host").resolve()) as server:
        words = ["data", "mnist", *sums, f"dataset.mirrors=['{server.url}']"]
        first = repro(*words).out.splitlines()[-7:]
        Path(f"cache/downloads/mnist/{IMAGES}.gz").write_bytes(b"junk")
        assert repro(*words).out.splitlines()[-7:] == first


def test_training_only_reads_data_dir_and_never_falls_back(repro):
    sums = write_idx(Path("cache/downloads/mnist"))
    Path("data").mkdir()
    with serving(Path("cache/downloads/mnist").resolve()) as server:
        words = ["dataset=mnist", *sums, f"dataset.mirrors=['{server.url}']", "data_dir=data"]
        repro("train", *words, fails=f"data lacks these files of mnist: {IMAGES}.gz")
        assert not server.requests and not files_in("data")
        repro("data", *words)
    before = {path: path.stat().st_mtime_ns for path in Path("data").rglob("*")}
    repro("train", *words, *TINY, "preprocess=gcn_zca")
    assert {path: path.stat().st_mtime_ns for path in Path("data").rglob("*")} == before


@pytest.mark.parametrize(
    ("below", "packed", "rename"),
    [
        ("", False, str),
        ("MNIST/raw", True, str),
        ("a", False, lambda name: name.replace("-idx", ".idx")),
        ("", False, lambda name: f"{name}.gz"),  # a browser has unpacked it
        ("", True, lambda name: name.removesuffix(".gz")),
        ("", True, str.upper),
    ],
)
def test_mnist_is_the_same_however_it_lies(below, packed, rename):
    write_idx(Path("clean"))
    write_idx(folder := Path("data", below), packed)
    for path in files_in(folder):
        path.rename(path.with_name(rename(path.name)))
    for litter in (".DS_Store", f"._{IMAGES}", "Thumbs.db", f"{IMAGES}~"):
        (folder / litter).write_bytes(b"junk")
    clean, found = load("mnist", folder="clean"), load("mnist")
    assert found.identity == clean.identity
    np.testing.assert_array_equal(found.images.x_train[:, 0], blobs(60, (28, 28), 10, 60)[0])


def test_checksums_tell_mnist_from_fashion_mnist_in_one_data_dir():
    sums = write_idx(Path("data/B/raw"), seed=1)
    write_idx(Path("data/A/raw"))
    assert load("mnist", *sums).images.location == str(Path("data/B/raw"))
    with pytest.raises(UserError, match="differ"):
        load("mnist")
    other = md5(gzip.decompress(Path(f"data/A/raw/{IMAGES}.gz").read_bytes()))
    with pytest.raises(UserError, match="lacks these files"):
        load("mnist", f"dataset.lookalike='{other}'", folder="data/A")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda content: content[:5000], "cut short"),
        (lambda content: gzip.compress(content)[:5000], "cut short"),
        (lambda content: content + b"more", "too long"),
        (lambda content: b"", "not an IDX file"),
        (lambda content: b"\n<!DOCTYPE html><title>404</title>", "web page"),
        (lambda content: content[:4] + struct.pack(">I", 2**31) + content[8:], "the limit is"),
        (lambda content: idx_bytes(blobs(59, (28, 28))[0]), "has 59 images, but"),
        (lambda content: idx_bytes(np.arange(60)), "holds labels"),
    ],
)
def test_a_bad_idx_file_is_refused_by_name(spoil, cause):
    write_idx(Path("data"), packed=False)
    path = Path("data", IMAGES)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UserError, match=f"{IMAGES}.*{cause}"):
        load("mnist")


@pytest.mark.parametrize("classes", [10, 100])
def test_cifar_is_the_same_packed_or_unpacked(classes):
    sums = write_cifar(Path("packed"), classes)
    write_cifar(Path("data/cifar"), classes, packed=False)
    packed, unpacked = (load(f"cifar{classes}", *sums, folder=f).images for f in ("packed", "data"))
    assert packed.fingerprint == unpacked.fingerprint and packed.classes[7] == "class7"
    for images in (packed, unpacked):
        np.testing.assert_array_equal(images.x_train[:10], blobs(10, (3, 32, 32), classes)[0])


class MakesAFolder:
    def __reduce__(self):
        import os

        return os.mkdir, ("opened",)


def test_a_cifar_pickle_is_opened_only_after_its_checksum_and_then_only_for_arrays():
    sums = write_cifar(Path("data"), packed=False)
    Path("data/cifar-10-batches-py/test_batch").write_bytes(content := pickle.dumps(MakesAFolder()))
    with pytest.raises(UserError, match=r"test_batch: does not have the MD5 sum .* not opened"):
        load("cifar10", *sums)
    with pytest.raises(UserError, match="test_batch: is not a CIFAR file"):
        load("cifar10", *sums, f"dataset.files.test.md5='{md5(content)}'")
    assert not Path("opened").exists()


def test_cifar_as_class_folders_is_recognised_in_any_order():
    (x, y), test = blobs(40, (32, 32, 3), 10), blobs(10, (32, 32, 3), 10, 1)
    for root, order in (("one", slice(None)), ("data/sets/cifar", slice(None, None, -1))):
        write_folders(Path(root, "train"), x[order], y[order])
        write_folders(Path(root, "test"), *test)
    known = f"dataset.complete='{load('cifar10', folder='one').images.fingerprint}'"
    assert load("cifar10", known).identity == "cifar10-folders"
    Path("data/sets/cifar/train/9/0.png").unlink()
    assert load("cifar10", known).identity.startswith("content-")


def test_svhn_has_its_layout_its_extra_and_ten_for_zero():
    write_svhn(Path("data"))
    images = load("svhn").images
    x, digits = blobs(40, (32, 32, 3), 10, seed=40)
    np.testing.assert_array_equal(images.x_train[30:], x.transpose(0, 3, 1, 2))
    assert [images.classes[label] for label in images.y_train[30:]] == [str(d) for d in digits]
    assert images.extra == 40 and images.x_train.dtype == np.uint8


@pytest.mark.parametrize(
    "spoil", [lambda content: content[:9000], lambda _: b"<html>", lambda _: b"text" * 99]
)
def test_a_bad_mat_file_is_refused_by_name(spoil):
    write_svhn(Path("data"))
    path = Path("data/extra_32x32.mat")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(UserError, match=r"extra_32x32\.mat: is (cut short|a web page)"):
        load("svhn")


def test_a_damaged_cache_is_rebuilt():
    write_svhn(Path("data"))
    expected = np.array(load("svhn").images.x_train)
    (cached,) = Path("cache").rglob("x_train.npy")
    (spoilt := Path("spoilt")).write_bytes(cached.read_bytes()[:500])
    spoilt.replace(cached)
    np.testing.assert_array_equal(load("svhn").images.x_train, expected)


def test_new_class_names_reach_a_finished_run(repro):
    words = ["train", "dataset=mnist", *write_idx(Path("data")), "data_dir=data", *TINY]
    repro(*words)
    result, names = only_run().result, list("abcdefghij")
    words.append(f"dataset.classes=[{','.join(names)}]")
    assert "classes are renamed to: a, b" in repro(*words).err
    run = only_run()
    assert load_run(run.id).classes == run.folder.read_json("evaluation.json")["classes"] == names
    assert run.result == result and "already finished" in repro(*words).out
