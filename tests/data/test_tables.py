"""CSV tables, as spreadsheets, R and pandas save them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import blobs

from repro.data import StandardiseFeatures, custom
from repro.data.formats import csv_file
from repro.errors import UserError

RANDOM = np.random.RandomState(0)
FRAME = pd.DataFrame(
    {
        "width, cm": RANDOM.randint(1000, 9999, 30) / 1000,
        "größe": RANDOM.randint(1000, 3000, 30) + 0.5,
        "tame": RANDOM.randint(0, 2, 30),
        "label": ["cat", "dog; big", "élan"] * 10,
    }
)
CLEAN = FRAME.to_csv(index=False)
QUOTED = FRAME.to_csv(quoting=2)


def read(content, **settings):
    Path("t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return custom("t.csv", **settings)


def csv(frame=FRAME, **options):
    return frame.to_csv(index=False, **options)


def with_cell(column, value, row=3):
    frame = FRAME.astype(object)
    frame.loc[row, column] = value
    return csv(frame)


def test_a_table_gives_its_numbers_and_labels_with_a_stratified_test_set():
    data = read(CLEAN)
    assert data.table.columns == ["width, cm", "größe", "tame"]
    assert np.bincount(data.y_test).tolist() == [2, 2, 2]
    x, y = np.concatenate([data.x_train, data.x_test]), [*data.y_train, *data.y_test]
    found = sorted((*row, data.classes[label]) for row, label in zip(x, y, strict=True))
    assert found == sorted((*np.float32(row[:3]), row[3]) for row in FRAME.to_numpy())


SAVED = {
    "Excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "German Excel": "sep=;\n" + csv(sep=";", decimal=","),
    "semicolons and points": csv(sep=";"),
    "German Google Sheets": csv(decimal=","),
    "tabs": csv(sep="\t"),
    "tabs and decimal commas": csv(sep="\t", decimal=","),
    "thousands": csv(FRAME.assign(größe=FRAME["größe"].map("{:,}".format))),
    "German thousands": re.sub(r";(\d)(\d{3},5)", r";\1.\2", csv(sep=";", decimal=",")),
    "pandas": FRAME.to_csv(),
    "pandas twice": FRAME[::-1].reset_index(names="Unnamed: 0")[::-1].to_csv(),
    "booleans": csv(FRAME.astype({"tame": bool})),
    "R write.csv": QUOTED,
    "R write.table": FRAME.to_csv(sep=" ", quoting=2, index_label=False),
    "id": csv(FRAME.assign(PassengerId=[f"p{n}" for n in range(30)])),
    "row numbers": FRAME.to_csv(index_label="X"),
    "blank rows and columns": CLEAN.replace("\n", ",,\n") + ",,,,,\n\n ,,,\n",
    "margins": "\n" + re.sub(r"(?m)^(?=.)", ",", CLEAN),
    "title": "Animals,,,\n,,,\n" + CLEAN,
    "spaces": re.sub(r"(\d),", r"\1 , ", CLEAN).replace("cat", "cat "),
    "decomposed accents": CLEAN.replace("é", "e\u0301").replace("ö", "o\u0308"),
    "label first": csv(FRAME[["label", *FRAME.columns[:3]]].rename(columns={"label": "CLASS"})),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_is_the_same_however_it_was_saved(how):
    assert SAVED[how] != CLEAN
    assert read(SAVED[how]).fingerprint == read(CLEAN).fingerprint


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["NA", "EU", "null"], ["EU", "NA", "null"]),
        (["01", "1", "10"], ["01", "1", "10"]),
        (["10.0", "2.0", "-1.0"], ["2", "10", "-1"]),
        (["1.0", "1.1", "1.10"], ["1.0", "1.1", "1.10"]),
        (["0.000e+00", "1.000e+00", "1.200e+01"], ["0", "1", "12"]),
        (["TRUE", "FALSE", "TRUE"], ["FALSE", "TRUE"]),
    ],
)
def test_labels_stay_as_they_are_written(labels, classes):
    assert read(csv(FRAME.assign(label=labels * 10))).classes == classes


def test_doubtful_labels_are_warned_of(warned):
    read(csv(FRAME.assign(label=["NA", "cat", "Cat"] * 10)))
    assert "differ only in case: 'Cat' and 'cat'" in warned[0] and "missing label" in warned[1]


def test_columns_are_chosen_by_name():
    data = read(CLEAN, label="Tame", ignore=["label", "größe"])
    assert (data.classes, data.table.columns) == (["0", "1"], ["width, cm"])


BAD = [
    (with_cell("größe", ""), {}, "line 5 has a missing value in the column 'größe'"),
    ("Title\n\n" + with_cell("tame", "NA"), {}, "line 7 has a missing value in the column 'tame'"),
    (with_cell("tame", "1e99"), {}, "line 5 has a number that is infinite or beyond"),
    (with_cell("tame", "yes"), {}, """'tame' has 'yes' on line 5.*'dataset.ignore=\\["tame"]'"""),
    (with_cell("label", " "), {}, "line 5 has no label"),
    (CLEAN.replace("dog; big", "dog, big"), {}, "line 3 has a value in column 5, which has no"),
    (CLEAN + CLEAN.partition("\n")[2] + "1,2,3,cat,5\n", {}, "Expected 4 fields in line 62"),
    (CLEAN + '1,2,3,"cat\n', {}, "close every quote"),
    (csv(FRAME.drop(columns="größe"), sep=";"), {}, "may separate decimals or thousands"),
    (csv(header=False), {}, "seems to lack a header"),
    (CLEAN.replace("label", "kind"), {}, "no column named label.*'kind'.*dataset.label=COLUMN"),
    (CLEAN.replace("tame", "Target"), {}, "both Target and label"),
    (CLEAN.replace("tame", "größe"), {}, "'größe' more than once"),
    (CLEAN, {"label": "kind"}, "dataset.label: t.csv has no column 'kind'"),
    (CLEAN, {"label": "größe", "ignore": "label"}, "does not hold classes"),
    (CLEAN, {"ignore": ["wild"]}, "dataset.ignore: t.csv has no column 'wild'"),
    (CLEAN, {"shape": [2, 2]}, "2 x 2 makes 4 pixels, but t.csv has 3 columns"),
    (CLEAN, {"shape": [3]}, "dataset.shape: must be"),
    (CLEAN, {"size": 8}, "dataset.size: resizes images"),
    (csv(FRAME[["label"]]), {}, "no column of features"),
    (CLEAN.encode("cp1252"), {}, "Save it as CSV UTF-8"),
    (CLEAN.encode("utf-16"), {}, "Save it as CSV UTF-8"),
    (CLEAN.partition("\n")[0], {}, "rows of data below it"),
    ("", {}, "needs a row of column names"),
]


@pytest.mark.parametrize(("content", "settings", "cause"), BAD, ids=[case[2] for case in BAD])
def test_a_bad_table_is_refused_with_the_cause(content, settings, cause):
    with pytest.raises(UserError, match=cause):
        read(content, **settings)


def test_other_files_are_refused_before_they_are_read(monkeypatch):
    Path("t.xlsx").write_bytes(b"PK")
    with pytest.raises(UserError, match="Save the table as CSV"):
        custom("t.xlsx")
    with pytest.raises(UserError, match=r"dataset\.label: is for a table"):
        custom(".", label="kind")
    monkeypatch.setattr(csv_file, "MAX_BYTES", 100)
    with pytest.raises(UserError, match="over the limit of 100 bytes"):
        read(CLEAN)


@pytest.mark.parametrize(
    ("sides", "shape", "divisor"),
    [((4, 6), [4, 6], 1), ((4, 6), "1x4x6", 255), ((4, 6, 3), [4, 6, 3], 1)],
)
def test_rows_of_pixels_are_the_images_that_an_npz_gives(sides, shape, divisor):
    x, y = blobs(30, sides)
    np.savez("same.npz", x, y)
    frame = pd.DataFrame(x.reshape(30, -1) / divisor).add_prefix("pixel").assign(label=y)
    found, expected = read(csv(frame), shape=shape), custom("same.npz")
    np.testing.assert_array_equal(found.x_train, expected.x_train, strict=True)
    np.testing.assert_array_equal(found.y_test, expected.y_test)


def test_each_feature_is_standardised_and_a_constant_one_is_switched_off():
    x = torch.randn(50, 3, generator=torch.Generator().manual_seed(0))
    x = x * torch.tensor([1e-6, 4, 0]) + torch.tensor([0, 1e6, 0.1])
    step = StandardiseFeatures(3)
    step.fit(x.split(7))
    exact = x[:, :2].double()
    expected = (exact - exact.mean(0)) / exact.std(0, correction=0)
    torch.testing.assert_close(step(x)[:, :2].double(), expected, rtol=0, atol=0.01)
    assert step(x + 5)[:, 2].eq(0).all()
