"""The cache of arrays: damage, and processes that fill it at the same time."""

import threading
from pathlib import Path

import numpy as np
import pytest

from repro.data import cache

FOLDER = Path("cache/arrays/key")
VALUES = np.arange(5000, dtype=np.float32)


@pytest.fixture(autouse=True)
def _own_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("REPRO_CACHE_DIR", str(tmp_path / "cache"))


def make():
    return {"x": VALUES}


def never():
    pytest.fail("made again")


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("x.npy", lambda content: content[:9000] + b"\x01" + content[9001:]),
        ("x.npy", lambda content: content.replace(b"<f4", b"<i4")),
        ("x.npy", lambda content: content[:9000]),
        ("x.npy", lambda content: b""),
        ("names.npy", lambda content: content[:-4] + b"y\0\0\0"),
        ("checksums.json", lambda content: b"[]"),
        ("checksums.json", lambda content: b"\xff"),
    ],
)
def test_any_damage_is_noticed_and_mended(name, spoil, warned):
    cache.cached("key", make)
    (FOLDER / name).write_bytes(spoil((FOLDER / name).read_bytes()))
    np.testing.assert_array_equal(cache.cached("key", make)["x"], VALUES, strict=True)
    np.testing.assert_array_equal(cache.cached("key", never)["x"], VALUES)
    assert len(warned) == 1 and "is damaged" in warned[0]


def test_arrays_without_checksums_are_rebuilt_without_a_warning(warned):
    cache.cached("key", lambda: {"x": -VALUES})
    (FOLDER / "checksums.json").unlink()
    (draft := FOLDER.with_name(".key.0123.partial")).mkdir()
    np.testing.assert_array_equal(cache.cached("key", make)["x"], VALUES)
    assert not warned and not draft.exists()


def test_a_second_job_waits_for_the_first(monkeypatch):
    """Each call opens the lock file for itself, so a thread is locked out as a process is."""
    moved_on, made, results = threading.Event(), [], []
    monkeypatch.setattr(cache.log, "info", lambda *_: moved_on.set())  # "Waiting for ..."

    def make_again():
        made.append("second")
        moved_on.set()
        return make()

    second = threading.Thread(target=lambda: results.append(cache.cached("key", make_again)))

    def make_slowly():
        second.start()
        assert moved_on.wait(60)
        made.append("first")
        return make()

    cache.cached("key", make_slowly)
    second.join()
    assert made == ["first"]
    np.testing.assert_array_equal(results[0]["x"], VALUES)


def test_a_cache_that_cannot_be_written_only_warns(warned):
    Path("cache").write_text("a file")
    assert cache.cached("key", make)["x"] is VALUES
    assert len(warned) == 1 and "REPRO_CACHE_DIR" in warned[0]
