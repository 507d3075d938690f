"""Class folders as people have them: nothing is dropped or invented without a word."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import blobs, write_folders
from PIL import Image, ImageOps

from repro.data import custom
from repro.data.pictures import read_picture
from repro.errors import UserError

X, Y = blobs(30)


def fill(folder, start=0, stop=12, **options):
    return write_folders(Path(folder), X[start:stop], Y[start:stop], **options)


def count(images):
    return len(images.y_train) + len(images.y_test)


@pytest.fixture
def plain():
    """The fingerprint of the first twelve pictures."""
    return custom(str(fill("plain"))).fingerprint


@pytest.mark.parametrize("name", ["a.pnm", "a.TGA", "a.jp2", "a.pcx", "a.dib", "a", "a.png_large"])
def test_any_picture_that_pillow_reads_is_read(name, plain, warned):
    fill("data", stop=11)
    kind = Image.registered_extensions().get(Path(name).suffix.lower(), "PNG")
    Image.fromarray(X[11]).save(Path("data/2", name), kind)
    assert custom("data").fingerprint == plain and not warned


def test_stray_files_are_named_every_time_and_do_not_change_the_data(plain, warned):
    fill("data")
    strays = ["0/net.h5", "0/ride.fit", "1/blob", "1/paper.pdf", "2/more.zip", "loose.png"]
    for name in strays:
        Path("data", name).write_bytes(b"junk")
    shutil.copy("data/0/0.png", "data/0/0.png.bak")
    Image.new("RGB", (16, 16)).save("data/0/folder.ico")
    Path("data/1/gone").symlink_to("nowhere")
    for _ in ("decoded", "cached"):
        warned.clear()
        assert custom("data").fingerprint == plain
        for name in [*strays, "0/0.png.bak", "0/folder.ico", "1/gone"]:
            assert sum(str(Path("data", name)) in message for message in warned) == 1


def test_linked_folders_are_followed_once(plain, warned):
    fill("data", stop=9)
    for label in "012":
        Path("data", label, "more").symlink_to(fill("elsewhere", 9).resolve() / label)
    Path("data/0/same").symlink_to(Path("elsewhere/0").resolve())
    Path("data/0/up").symlink_to("..")
    Path("elsewhere/1/back").symlink_to(Path("data/1").resolve())
    Path("data/2/loop").symlink_to("loop")
    assert custom("data").fingerprint == plain
    assert "Skipped 3 items (a link to a folder that is read already)" in "".join(warned)


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("archive/set/train", "archive/set/test"),
        ("seg_train/seg_train", "seg_test/seg_test"),
        ("train_and_more/train", "train_and_more/test/images"),
    ],
)
def test_wrapping_folders_are_looked_through(train, test, warned):
    for root, names in (("plain", ("train", "test")), ("data", (train, test))):
        fill(Path(root, names[0]))
        fill(Path(root, names[1]), 12, 18)
    assert custom("data").fingerprint == custom("plain").fingerprint and not warned


def test_a_lone_test_class_with_subfolders_is_not_a_wrapper():
    fill("data/train")
    fill("data/test/2", 12, 15, names=["0", "1", "monday"])
    assert custom("data").y_test.tolist() == [2, 2, 2]


def test_an_empty_class_in_val_is_skipped(warned):
    fill("data/train")
    fill("data/val", 12, 14)
    Path("data/val/2").mkdir()
    assert custom("data").y_test.tolist() == [0, 1]
    assert len(warned) == 1 and str(Path("data/val/2")) in warned[0]


def test_a_class_that_only_val_has_is_named(warned):
    fill("data/train")
    fill("data/val", 12, 18, names=["0", "1", "two"])
    fill("data/test", 18, 21)
    assert len(custom("data").y_train) == 18 and "training folder lacks: two" in warned[0]


@pytest.mark.parametrize(
    ("names", "suspects"),
    [
        (["train", "test1", "other"], "test1, train"),
        (["cat", "dog", "Test"], "Test"),
        (["train", "bus", "car"], None),
        (["beaker", "flask", "test tube"], None),
        (["valid", "invalid", "forged"], None),
    ],
)
def test_splits_taken_for_classes_are_named(names, suspects, warned):
    assert custom(str(fill("data", names=names))).classes == sorted(names)
    assert [f"class: {suspects}." in message for message in warned] == [True] * bool(suspects)


def test_a_copy_of_the_set_inside_itself_is_named(warned):
    fill("cells")
    fill("cells/cells")
    custom("cells")
    assert len(warned) == 1 and warned[0].startswith(f"{Path('cells/cells')}: is read as a class")


def test_every_fault_is_named_at_once():
    fill("data/train")
    fill("data/test", 12, 15, names=["0", "cow", "pig"])
    for name in ("0/a.jpg", "1/b.png", "2/c.heic"):
        Path("data/train", name).touch()
    Path("data/train/2/d.png").symlink_to("nowhere")
    Path("data/train/empty").mkdir()
    Image.new("L", (9, 9)).save("data/train/0/!first.png")
    with pytest.raises(UserError) as error:
        custom("data")
    named = [Path(line.split(": ")[0]).name for line in str(error.value).splitlines()[1:]]
    assert sorted(named) == [
        "!first.png",
        "a.jpg",
        "b.png",
        "c.heic",
        "cow",
        "d.png",
        "empty",
        "pig",
    ]


def test_too_many_class_folders_are_refused_before_any_is_listed():
    for index in range(1001):
        Path("data", str(index)).mkdir(parents=True)
    with pytest.raises(UserError, match="has 1,001 classes, but needs 2 to 1,000"):
        custom("data")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_must_be_unpacked(kind):
    archive = shutil.make_archive("downloads/pets", kind, fill("data"))
    for path in (archive, "downloads"):
        with pytest.raises(UserError, match="Unpack"):
            custom(path)


def ink(colour, alpha=X[0]):
    return Image.fromarray(np.dstack([np.full_like(alpha, colour)] * 3 + [alpha]))


@pytest.mark.parametrize(
    ("picture", "expected", "warning"),
    [
        (ink(0), 255 - X[0], None),
        (ink(255), X[0], "put on black"),
        (ink(225), None, "faint on white"),
        (Image.fromarray(X[0].astype(np.uint16) * 257), X[0], None),
        (Image.fromarray(X[0].astype(np.uint16) * 4), None, "12 of their 16 bits"),
        (Image.fromarray(X[0].astype(np.int32) * 1000), None, "were clipped"),
    ],
)
def test_a_picture_keeps_its_contrast_or_there_is_a_warning(picture, expected, warning, warned):
    picture.save(path := fill("data") / "0/odd.tif")
    pixels = read_picture(path)
    if expected is not None:
        np.testing.assert_array_equal(pixels[0], expected)
    assert count(custom("data")) == count(custom("data")) == 13  # decoded, and then cached
    assert [warning in message and "odd.tif" in message for message in warned] == (
        [True] * 3 if warning else []
    )


def test_a_stack_of_frames_is_named(warned):
    first, *others = map(Image.fromarray, X[:3])
    first.save("stack.tif", save_all=True, append_images=others)
    np.testing.assert_array_equal(read_picture(Path("stack.tif"))[0], X[0])
    assert "first of several frames" in warned[0]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_picture_is_turned_as_pillow_turns_it(orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(X[0]).convert("RGB").save(path := Path(f"a{suffix}"), exif=exif)
    with Image.open(path) as file:
        expected = np.asarray(ImageOps.exif_transpose(file))
    np.testing.assert_array_equal(read_picture(path).transpose(1, 2, 0), expected)


def test_an_odd_exif_tag_does_not_matter():
    orientation = struct.pack("<HHII", 0x0112, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI", 0x011A, 2, 3) + b"72\0\0"
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + orientation + resolution_as_text + bytes(4)
    Image.fromarray(np.rot90(X[0])).save("odd.png", exif=exif)
    np.testing.assert_array_equal(read_picture(Path("odd.png"))[0], X[0])


def test_an_uncompressed_grey_tiff_is_turned_upright():
    pixels = np.arange(24, dtype=np.uint8).reshape(4, 6)
    Image.fromarray(pixels).save("turned.tiff", tiffinfo={274: 6})
    assert np.array_equal(read_picture(Path("turned.tiff"))[0], np.rot90(pixels, -1))
