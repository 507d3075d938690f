"""`repro predict` with the published MNIST net, on synthetic photos of the embedded digits."""

import json
from pathlib import Path

import numpy as np
import pytest
from digit_photos import KINDS, write_photo
from helpers import ROOT
from PIL import ExifTags, Image
from scipy import ndimage

from repro.data import mnist_sample
from repro.inference.digits import prepare_digit

NET = ROOT / "outputs/published/runs/26124203af4e"


@pytest.fixture(scope="module")
def digits():
    """One digit of each class, in order."""
    images = mnist_sample()
    return images.x_train[np.unique(images.y_train, return_index=True)[1], 0]


def answers(repro, *arguments):
    return json.loads(repro("predict", NET, *arguments, "--format", "json").out)


def on_paper(digit, side=140):
    return (190 - 0.6 * np.asarray(Image.fromarray(digit).resize((side, side)))).astype(np.uint8)


@pytest.mark.parametrize("kind", KINDS)
def test_photos_are_read_right_without_an_option(repro, digits, kind):
    rng = np.random.default_rng(0)
    found = answers(repro, *(write_photo(n, digit, kind, rng) for n, digit in enumerate(digits)))
    assert sum(a["class"] == str(n) and not a["warning"] for n, a in enumerate(found)) >= 9


def test_mnists_own_pictures_are_not_changed():
    for digit in mnist_sample().x_test[:, 0]:
        for picture in (digit, 255 - digit):
            assert np.array_equal(prepare_digit(picture).pixels, digit)


def test_the_saved_input_has_mnists_form_and_gives_the_same_answer(repro, digits):
    Image.fromarray(np.pad(on_paper(digits[3]), ((0, 90), (200, 0)), "edge")).save("three.png")
    (first,) = answers(repro, "three.png", "--save-inputs", "seen")
    seen = np.asarray(Image.open("seen/1-three.png"))
    assert seen.shape == (28, 28) and seen.max() == 255 and np.median(seen) == 0
    assert max(seen[ndimage.find_objects(np.sign(seen))[0]].shape) == 20
    assert ndimage.center_of_mass(seen) == pytest.approx((14, 14), abs=0.51)
    (second,) = answers(repro, "seen", "--prepare", "resize")
    assert first["class"] == "3" and first["top"] == second["top"]


def test_invert_does_no_harm_and_a_small_picture_is_centred_too(repro, digits):
    Image.fromarray(on_paper(digits[7])).save("dark.png")
    Image.fromarray(np.roll(digits[7], (-4, 4), (0, 1))).save("light.png")
    for options in ([], ["--invert"]):
        assert [a["class"] for a in answers(repro, "dark.png", "light.png", *options)] == ["7"] * 2


def test_invert_decides_between_dark_and_light_marks(repro, digits):
    light, dark = 0.45 * digits[3], -0.3 * digits[0]
    picture = (128 + np.hstack([light, np.zeros((28, 28)), dark])).astype(np.uint8)
    Image.fromarray(picture).save("both.png")
    assert answers(repro, "both.png")[0]["class"] == "3"
    assert answers(repro, "both.png", "--invert")[0]["class"] == "0"


@pytest.mark.parametrize("suffix", ["png", "tiff", "webp"])
def test_a_photo_taken_sideways_is_turned_and_not_stretched(repro, digits, suffix):
    photo = Image.fromarray(np.pad(on_paper(digits[2]), ((0, 0), (0, 500)), "edge"))
    photo.save("upright.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    photo.rotate(90, expand=True).save(
        f"sideways.{suffix}", exif=exif, lossless=True, compression="tiff_lzw"
    )
    upright, sideways = answers(repro, "upright.png", f"sideways.{suffix}")
    assert upright["class"] == "2" and upright["top"] == sideways["top"]


def test_a_picture_that_is_not_one_digit_gets_a_warning(repro, digits):
    rng, blot = np.random.default_rng(0), np.hypot(*np.ogrid[-99:99, -99:99]) > 20
    clouds = ndimage.gaussian_filter(rng.normal(0, 500, (140, 140)), 4)
    pictures = {
        "no ink": np.linspace(150, 200, 300) + rng.normal(0, 3, (300, 300)),
        "more than one digit": np.hstack([on_paper(digits[4]), on_paper(digits[2])]),
        "a blot": 255 * blot,
        "plain background": on_paper(digits[2]) + clouds,
    }
    for words, picture in pictures.items():
        Image.fromarray(picture.clip(0, 255).astype(np.uint8)).save("a.png")
        ran = repro("predict", NET, "a.png")
        assert ran.err.startswith("Warning: a.png: ") and words in ran.err
        assert ran.out.startswith("a.png: ")


@pytest.mark.parametrize("size", [(1, 1), (1, 3000), (3000, 1), (2, 3), (28, 28)])
def test_a_picture_of_any_shape_gets_an_answer(repro, size):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, size, np.uint8)).save("a.png")
    assert len(answers(repro, "a.png")) == 1


def test_unreadable_files_are_all_named(repro, digits):
    Path("text.png").write_text("no picture")
    Image.fromarray(on_paper(digits[1])).save("one.png")
    Path("cut.png").write_bytes(Path("one.png").read_bytes()[:200])
    ran = repro("predict", NET, "text.png", "cut.png", "gone.png", "one.png", fails="text.png: ")
    assert "cut.png: " in ran.err and "gone.png: " in ran.err and ran.out.startswith("one.png: 1")
