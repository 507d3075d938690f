"""The user's own images."""

import io
import zipfile
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, only_run, write_folders, write_npz
from PIL import Image

from repro.data import custom
from repro.data.pictures import read_picture
from repro.errors import UserError

X, Y = blobs(150)
X_TEST, Y_TEST = blobs(30, seed=1)


def npz(**changes):
    return custom(str(write_npz(Path("data.npz"), **changes)))


@pytest.mark.parametrize(
    ("images", "labels"),
    [
        (lambda x: x[..., None], lambda y: y[:, None]),
        (lambda x: x / 255, lambda y: y.astype(float)),
        (lambda x: x.astype(np.float32), lambda y: np.eye(3)[y]),
        (lambda x: np.asfortranarray(x.astype(np.int64)), lambda y: y.astype(str)),
    ],
)
def test_an_npz_is_the_same_however_it_was_saved(images, labels):
    saved = npz(x_train=images(X), x_test=images(X_TEST), y_train=labels(Y), y_test=labels(Y_TEST))
    assert saved.fingerprint == npz().fingerprint
    np.testing.assert_array_equal(saved.x_train[:, 0], X)


def test_labels_need_not_start_at_zero_and_colour_comes_last():
    images = npz(
        shape=(6, 9, 3), y_train=np.array([12, -1, 5])[Y], y_test=np.array([12, -1, 5])[Y_TEST]
    )
    assert images.shape == (3, 6, 9)
    assert [images.classes[label] for label in images.y_test[:3]] == ["12", "-1", "5"]


def test_a_missing_test_set_is_carved_from_every_class():
    order = np.argsort(Y, kind="stable")
    images = npz(x_train=X[order], y_train=Y[order], x_test=None, y_test=None)
    assert np.bincount(images.y_test).tolist() == [10] * 3
    assert not {x.tobytes() for x in images.x_test} & {x.tobytes() for x in images.x_train}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"y_train": Y[:-1]}, "x_train has 150 images, but y_train has 149 labels"),
        ({"x_train": np.where(X == 7, np.nan, X)}, "x_train has NaN"),
        ({"x_test": np.where(X_TEST == 7, np.inf, X_TEST)}, "x_test has NaN or infinite"),
        ({"y_train": Y + 0.5}, "y_train has NaN or fractions"),
        ({"x_train": X / 128 - 1}, "x_train runs from -1"),
        ({"x_test": X_TEST / 255}, "differ in scale"),
        ({"x_train": X.reshape(150, 64)[:, :60]}, r"has shape \(150, 60\)"),
        ({"x_train": np.stack([X, X], 1)}, "with 1 or 3 channels"),
        ({"x_test": X_TEST[:, :7]}, "of one size"),
        ({"y_test": None}, "lacks y_test"),
        ({"y_test": Y_TEST + 1}, "y_test has the label 3"),
        ({"y_train": Y * 0, "y_test": Y_TEST * 0}, "has 1 classes"),
        ({"y_train": Y.astype(object)}, "Python objects"),
        ({"x_train": np.zeros((150, 257, 2), np.uint8) + 9}, "outside the limit"),
    ],
)
def test_a_bad_npz_is_refused_by_name(changes, cause):
    with pytest.raises(UserError, match=rf"data\.npz.*{cause}"):
        npz(**changes)


def test_an_npz_that_is_cut_short_or_claims_gigabytes_is_refused():
    Path("cut.npz").write_bytes(write_npz(Path("whole.npz")).read_bytes()[:3000])
    with pytest.raises(UserError, match=r"cut\.npz: is not a whole"):
        custom("cut.npz")
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "|u1", "fortran_order": False, "shape": (10**9, 32, 32)}
    )
    with zipfile.ZipFile("huge.npz", "w") as archive:
        archive.writestr("x_train.npy", header.getvalue())
    with pytest.raises(UserError, match=r"huge\.npz: x_train: claims 1000000000 x 32 x 32"):
        custom("huge.npz")


def test_folders_are_the_same_whatever_is_left_in_them_and_however_files_are_named():
    names = ["$", "train", "éclair"]
    clean = custom(str(write_folders(Path("clean"), X[:30], Y[:30], names)))
    as_colour = np.stack([X[29::-1]] * 3, -1)
    root = write_folders(Path("used"), as_colour, Y[29::-1], [*names[:2], "e\u0301clair"], ".BMP")
    for litter in (
        ".DS_Store",
        "README.md",
        "$/Thumbs.db",
        "$/desktop.ini",
        "$/._1.BMP",
        "$/1.BMP~",
        "__MACOSX/cat/1.png",
        ".ipynb_checkpoints/a.png",
        "$/@eaDir/1.png",
    ):
        (root / litter).parent.mkdir(parents=True, exist_ok=True)
        (root / litter).write_bytes(b"junk")
    assert custom("used").fingerprint == clean.fingerprint
    assert (clean.classes, clean.shape, len(clean.y_test)) == (names, (1, 8, 8), 6)


@pytest.mark.parametrize("name", ["test", "Val", "test_set"])
def test_a_given_test_folder_is_the_test_set(name):
    write_folders(Path("data/Train"), X[:12], Y[:12])
    write_folders(Path("data", name), X_TEST[:2], [2, 2])
    images = custom("data")
    assert len(images.y_train) == 12 and images.y_test.tolist() == [2, 2]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda: [Path("data", a, b).mkdir() for a in "012" for b in "xy"], "unclear which are"),
        (lambda: Path("data/empty").mkdir(), "empty: this class has no pictures"),
        (lambda: Path("data/0/bad.png").write_text("<html>"), r"bad\.png: cannot be read"),
        (
            lambda: Path("data/0/cut.png").write_bytes(Path("data/0/0.png").read_bytes()[:60]),
            r"cut\.png: cannot be read",
        ),
        (
            lambda: Image.new("L", (9, 9)).save("data/1/odd.png"),
            r"odd\.png: is 9 x 9.*dataset\.size",
        ),
        (lambda: Image.new("L", (900, 9)).save("data/1/big.png"), r"big\.png: images of 9 x 900"),
        (lambda: write_folders(Path("data"), X[:2], [7, 7]), "class '7' has 2 example"),
    ],
)
def test_bad_folders_are_refused_by_name(spoil, message):
    write_folders(Path("data"), X[:12], Y[:12])
    spoil()
    with pytest.raises(UserError, match=message):
        custom("data")


def test_mixed_sizes_and_colours_are_brought_together():
    write_folders(Path("data"), X[:12], Y[:12])
    Image.new("RGB", (400, 300), "red").save("data/2/photo.jpg")
    assert custom("data", size=10).shape == (3, 10, 10)


def test_pictures_come_upright_in_eight_bits_and_on_white():
    Image.fromarray(X[0].astype(np.uint16) * 257).save("deep.png")
    exif = Image.Exif()
    exif[0x0112] = 6  # to be turned a quarter clockwise
    Image.fromarray(np.rot90(X[0])).save("turned.png", exif=exif)
    for name in ("deep.png", "turned.png"):
        np.testing.assert_array_equal(read_picture(Path(name))[0], X[0])
    Image.new("RGBA", (2, 2), (0, 0, 0, 0)).save("clear.png")
    assert (read_picture(Path("clear.png")) == 255).all()


@pytest.mark.parametrize("experiment", ["mnist_mlp", "mnist_cnn", "cifar10_augmented", "svhn"])
def test_any_experiment_runs_on_a_few_pictures_sorted_by_class(repro, experiment):
    write_folders(Path("data"), *blobs(9, (24, 24)))
    words = ["dataset=custom", "dataset.path=data", "budget=smoke", "architecture.width=4"]
    out = repro("train", f"experiment={experiment}", *words).out
    assert "3 training and 3 validation examples" in out
    assert only_run().status == "completed"


def test_zca_refuses_large_images_before_allocating(repro):
    write_folders(Path("data"), *blobs(9, (128, 128, 3)))
    repro(
        "train",
        "experiment=cifar10",
        "dataset=custom",
        "dataset.path=data",
        fails="ZCA takes up to 8192",
    )
