"""The filter's grammar in Python. The explorer is tested on the same examples."""

import json
import shlex

import pytest
from stored_runs import FILTERS, write_filter_examples

from repro import list_runs


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return write_filter_examples(tmp_path_factory.mktemp("home") / "outputs").root.parent


@pytest.fixture(autouse=True)
def _at_home(_in_an_empty_folder, home, monkeypatch):
    monkeypatch.chdir(home)


@pytest.mark.parametrize(("text", "ids"), FILTERS["selected"].items(), ids=repr)
def test_a_filter_selects(repro, text, ids):
    rows = json.loads(repro("runs", *shlex.split(text), "--format", "json").out)
    assert sorted(row["id"] for row in rows) == ids
    assert sorted(list_runs(*shlex.split(text))["id"]) == ids


@pytest.mark.parametrize(("text", "message"), FILTERS["refused"].items(), ids=repr)
def test_a_filter_is_refused(repro, text, message):
    repro("runs", *shlex.split(text), fails=message)


def test_the_end_of_a_key_sorts_and_gets_its_column(repro):
    rows = json.loads(repro("runs", "--sort", "lr", "--format", "json").out)
    assert [row["optimizer.lr"] for row in rows] == [0.001, 0.01, 0.1, 0.1, int(1e38)]
    assert "lr" not in rows[0]
