"""The names, shapes and scales in which people save arrays."""

import numpy as np
import pytest
from helpers import blobs

from repro.data import custom, mnist_sample
from repro.errors import UserError

(X, Y), (V, W), (T, U) = blobs(60), blobs(15, seed=1), blobs(30, seed=2)


def read(*arrays, **named):
    np.savez("data.npz", *arrays, **named)
    return custom("data.npz")


@pytest.mark.parametrize(
    "names",
    [
        "train_images train_labels test_images test_labels",
        "X_train Y_train X_test Y_test",
        "trainX trainY testX testY",
        "train_data train_targets val_data val_targets",
        "x_train y_train x_valid y_valid",
        "images labels images_test labels_test",
    ],
)
def test_the_usual_names_give_the_same_data(names, warned):
    images = read(**dict(zip(names.split(), (X, Y, T, U), strict=True)))
    assert images.fingerprint == read(x_train=X, y_train=Y, x_test=T, y_test=U).fingerprint
    assert not warned


def test_unnamed_arrays_are_images_and_labels():
    assert read(X, Y).fingerprint == read(x_train=X, y_train=Y).fingerprint


def test_a_validation_part_joins_the_training_set_if_there_is_a_test_set():
    images = read(x_train=X, y_train=Y, x_val=V, y_val=W, x_test=T, y_test=U)
    np.testing.assert_array_equal(images.x_train[:, 0], np.concatenate([X, V]))
    assert images.y_train.tolist() == [*Y, *W] and images.y_test.tolist() == U.tolist()


@pytest.mark.parametrize(
    "extra",
    [
        {"x_val": V},
        {"x_val": V, "y_val": W + 7},
        {"x_val": V[:, :5], "y_val": W},
        {"test_images": T.astype(object), "test_labels": U},
        {"train_images": T},
        {"names": np.array([{}])},
    ],
)
def test_what_cannot_be_used_beside_the_standard_names_is_skipped_by_name(extra, warned):
    assert read(x_train=X, y_train=Y, **extra).fingerprint == read(X, Y).fingerprint
    assert len(warned) == 1 and all(name in warned[0] for name in extra)


def test_two_candidates_for_the_training_images_are_refused():
    with pytest.raises(UserError, match="has both images and data"):
        read(images=X, data=X, labels=Y)


@pytest.mark.parametrize("reshape", [lambda x: x[:, None], lambda x: x.reshape(len(x), -1)])
def test_grey_images_may_have_channels_first_or_be_flat(reshape):
    assert read(reshape(X), Y).fingerprint == read(X, Y).fingerprint


@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 2, 3, 1)])
def test_colour_images_may_have_channels_first_or_last_and_be_flat(axes, flat, warned):
    colour = (mnist_sample().x_train[:60] * np.array([1, 0.8, 0.3])[:, None, None]).astype("u1")
    x = colour.transpose(axes).reshape(60, -1) if flat else colour.transpose(axes)
    np.testing.assert_array_equal(read(x_train=x, y_train=Y, x_test=x, y_test=Y).x_train, colour)
    assert bool(warned) == flat


@pytest.mark.parametrize("part", ["x_train", "x_test"])
@pytest.mark.parametrize(("value", "clipped"), [(1.02, 255), (-0.05, 0)])
def test_floats_a_little_beyond_zero_to_one_keep_their_contrast(part, value, clipped, warned):
    arrays, expected = {"x_train": X / 255, "x_test": X / 255}, X.copy()
    arrays[part][0, 0, 0], expected[0, 0, 0] = value, clipped
    np.testing.assert_array_equal(
        getattr(read(**arrays, y_train=Y, y_test=Y), part)[:, 0], expected
    )
    assert len(warned) == 1 and part in warned[0] and str(value) in warned[0]


def test_overshooting_floats_beside_bytes_are_each_read_on_their_own_scale(warned):
    images = read(x_train=X / 250, y_train=Y, x_test=T, y_test=U)
    assert images.x_train.max() == 255 and (images.x_test[:, 0] == T).all()
    assert "differ in scale" in warned[-1]


def test_centred_pixels_are_not_taken_for_an_overshoot():
    with pytest.raises(UserError, match=r"runs from -0\.2"):
        read(X / 255 - 0.2, Y)


def test_too_many_classes_are_refused_before_the_split(monkeypatch):
    monkeypatch.setattr("repro.data.split._draw", lambda *_, **__: pytest.fail("drew a split"))
    with pytest.raises(UserError, match="has 100,000 classes, but needs 2 to 1,000"):
        read(np.full((300_000, 2, 2), 9, np.uint8), np.arange(300_000) % 100_000)
