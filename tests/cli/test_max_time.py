import shutil
import time
from pathlib import Path

import pytest
from helpers import only_run, results

from repro.runs.identity import run_id
from repro.training.display import Display

UNFINISHED = 128 + 14


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90s", 90), ("9m", 540), ("9min", 540), ("1.5h", 5400), ("1H30M", 5400), ("'1d 2h'", 93600)],
)
def test_the_ways_to_write_a_time(config, text, seconds):
    limited = config(f"trainer.max_time={text}")
    assert limited.trainer.max_seconds == seconds
    assert run_id(limited) == run_id(config())


@pytest.mark.parametrize("text", ["9", "0s", "-1m", "1:30:00", "9ms", "soon", "true"])
def test_a_time_without_a_clear_unit_is_refused(repro, text):
    repro("train", f"trainer.max_time={text}", fails="trainer.max_time: should be a time with")


def test_a_run_stops_at_its_time_and_goes_on_in_a_copy_of_its_folder(repro, tiny, monkeypatch):
    repro("train", *tiny, "output_dir=unbroken")
    with monkeypatch.context() as patch:
        patch.setattr(Display, "batch", lambda *_: time.sleep(0.05))
        ran = repro("train", *tiny, "trainer.max_time=0.001s", status=UNFINISHED)
    assert "Stopped at trainer.max_time and saved" in ran.out
    assert only_run().status == "interrupted"
    assert "max_time" not in only_run().folder.config()["trainer"]

    shutil.move("outputs", "elsewhere")
    ran = repro("train", *tiny, "trainer.max_time=1h", "output_dir=elsewhere")
    assert "Resuming" in ran.out + ran.err
    assert results("elsewhere") == results("unbroken")
    assert not Path("outputs").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("launcher", "status"), [("basic", UNFINISHED), ("submitit_local", 1)])
def test_a_sweep_that_would_never_end_stops_at_its_time(repro, tiny, launcher, status):
    endless = ["protocol=full", "protocol.epochs=100000000", "trainer.max_epochs=null"]
    arguments = ["seed=0,1", f"hydra/launcher={launcher}", "trainer.max_time=1s"]
    ran = repro("train", "-m", *tiny, *endless, *arguments, status=status)
    assert "goes on from here" in ran.out
    assert "failed." not in ran.out.replace("what failed.", "")
