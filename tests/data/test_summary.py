"""What is said about the data before and after training."""

from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, blobs, write_folders, write_npz

from repro.compose.composer import Composer
from repro.data import Images, summary
from repro.data.checks import find_faults
from repro.training.diagnostics.advice import compare_with_baseline

X, Y = blobs(40, (1, 8, 8), classes=4)
OWN = ["dataset=custom", "dataset.path=data.npz"]


def faults(x=X, y=Y):
    """The warnings for 20 training, 10 validation and 10 test images."""
    images = Images(x[:30], y[:30], x[30:], y[30:], list("abcd"))
    return list(find_faults(images, np.arange(20), np.arange(20, 30)))


def copied(sources, targets):
    x = X.copy()
    x[targets] = x[sources]
    return x


def write_imbalanced():
    """Noise, with 90% of the training labels and 80% of the test labels in class 1."""
    x = np.random.RandomState(0).randint(0, 256, (140, 8, 8), np.uint8)
    y = np.repeat([1, 0, 1, 0], [108, 12, 16, 4])
    np.savez("data.npz", x_train=x[:120], y_train=y[:120], x_test=x[120:], y_test=y[120:])


def test_sound_data_has_no_fault_and_copies_within_a_split_are_none():
    assert faults() == faults(copied([0, 30], [4, 34])) == []


def test_identical_pictures_across_a_split_are_counted():
    valid, test = faults(copied([0, 1, 2, 23, 3], [20, 21, 30, 31, 35]))
    assert valid.startswith("2 of the 10 validation pictures are identical to a training picture")
    assert test.startswith("3 of the 10 test pictures are identical")


def test_pictures_in_two_classes_are_counted_and_a_copied_class_is_named():
    (fault,) = faults(copied([0], [1]))
    assert fault == "Found 1 picture in more than one class, among these: a, b. Check their labels."
    last = np.flatnonzero(Y == 3)
    assert "'d' looks like a copy" in faults(copied(last - 1 - last // 4 % 3, last))[-1]


def test_low_contrast_blank_pictures_and_untested_classes_are_named():
    (fault,) = faults(np.concatenate([X[:30], X[30:] // 64]))
    assert "test pixels only run from 0 to 3" in fault
    (fault,) = faults(np.concatenate([X[:1] * 0, X[1:]]))
    assert "1 blank picture" in fault
    (fault,) = faults(y=np.concatenate([Y[:30], Y[30:] % 2]))
    assert fault.endswith("nothing about them: c, d.")


@pytest.mark.parametrize("command", [["data"], ["train", *TINY]])
def test_the_counts_and_the_baseline_are_shown(repro, command):
    write_imbalanced()
    out = repro(*command, *OWN).out
    rows = [line.split() for line in out.splitlines() if line.startswith("  ")]
    assert rows[0] == ["class", "training", "validation", "test"]
    assert rows[2:4] == [["0", "10", "2", "4"], ["1", "90", "18", "16"]]
    assert "class, '1', gives a validation error of 10.00% and a test error of 20.00%" in out


def test_of_many_classes_training_shows_the_largest_and_smallest_and_data_shows_all(repro):
    y = np.repeat(np.arange(25), np.arange(25) + 5)
    np.savez("data.npz", x_train=blobs(len(y))[0], y_train=y)

    def shown(*command):
        rows = [line.split() for line in repro(*command, *OWN).out.splitlines()]
        return [int(row[0]) for row in rows if len(row) == 4 and row[0].isdecimal()]

    assert shown("data") == list(range(25))
    assert shown("train", *TINY) == [*range(24, 14, -1), *range(9, -1, -1)]


def test_data_that_is_too_small_to_split_can_still_be_inspected(repro):
    write_npz("data.npz", x_train=X[:3, 0], y_train=Y[:3])
    ran = repro("data", *OWN)
    assert "3 training and 30 test" in ran.out and "Warning: dataset: class '0' has 1" in ran.err


def test_a_sweep_says_it_once(repro):
    write_folders(Path("data"), *blobs(30))
    Path("data/0/notes.docx").touch()
    Path("data/0/notes.txt").touch()
    ran = repro("train", "-m", "seed=0,1", "dataset=custom", "dataset.path=data", *TINY)
    assert ran.out.count("Read 21 training") == ran.out.count("notes.txt") == 1
    assert ran.err.count("Warning: Skipped 1 item") == 1 and "notes.docx" in ran.err


def test_what_was_skipped_is_said_even_if_the_data_is_refused(repro):
    write_folders(Path("data"), *blobs(6))
    Path("data/0/scan.dcm").touch()
    assert "scan.dcm" in repro("data", "custom", "dataset.path=data", fails="has 2 example").err


def test_an_official_set_gets_one_line_and_its_pixels_are_not_checked(repro, monkeypatch):
    monkeypatch.setattr(summary, "find_faults", lambda *_: pytest.fail("checked"))
    ran = repro("train", "budget=smoke", *TINY)
    assert ran.out.startswith("Read 4,167 training, 833 validation and 1,000 test images")
    assert "commonest" not in ran.out and not ran.err


def test_a_data_dir_that_is_not_read_is_named(repro):
    assert (
        "Warning: data_dir=photos is ignored"
        in repro("data", "mnist_sample", "data_dir=photos").err
    )
    write_npz("data.npz")
    assert "data_dir=photos is ignored" in repro("data", *OWN, "data_dir=photos").err
    assert not repro("data", "custom", "data_dir=.", "dataset.path=${data_dir}/data.npz").err


def test_a_net_that_only_names_the_commonest_class_is_told_so_each_time(repro, tiny):
    assert not repro("train", *tiny).err
    write_imbalanced()
    for _ in ("trained", "found"):
        err = repro("train", *OWN, *TINY, "init.range=0.005").err
        assert "Warning: The network does no better" in err and "20.00%, against 20.00%" in err


@pytest.mark.parametrize(
    ("test", "valid", "expected"),
    [
        (0.5, 0.9, None),
        (0.75, 0.0, "test error is 75.00%, against 75.00%"),
        (None, 0.8, "validation error is 80.00%, against 75.00%"),
        (None, 0.5, None),
        (None, None, None),
    ],
)
def test_the_baseline_is_judged_on_the_test_set_or_else_on_the_validation_set(
    test, valid, expected
):
    images = Images(X[:32], Y[:32], X[32:], Y[32:], list("abcd"))
    result = {"test_error": test, "valid_error": valid}
    warning = compare_with_baseline(Composer().config([]), images, result)
    assert expected in warning if expected else warning is None
