"""docs/hosted_gpu.ipynb works on a CPU, without the cells that mount a drive and install."""

import json
from pathlib import Path

import pytest
from helpers import ROOT, claims, write_idx

pytestmark = pytest.mark.slow

DRIVE = "My Drive/outputs"
TINY_STUDY = ["budget=smoke", "seeds=1", "architecture.width=8", "data_dir=data"]


def cells(*tags):
    """The source of each code cell that has exactly these tags."""
    notebook = json.loads((ROOT / "docs/hosted_gpu.ipynb").read_bytes())
    return [
        "".join(cell["source"])
        for cell in notebook["cells"]
        if cell["cell_type"] == "code" and cell["metadata"].get("tags", []) == list(tags)
    ]


@pytest.fixture
def variables():
    """The notebook's variables after its first cell, changed to a tiny study on the CPU."""
    write_idx(Path("data/mnist"))
    (settings,), names = cells("parameters"), {}
    exec(settings, names)
    names["OVERRIDES"] += TINY_STUDY
    return names | {"OUTPUT_DIR": DRIVE, "DEVICE": "cpu"}


def test_the_table_stops_at_its_time_and_finishes_on_the_next_try(variables, capsys):
    check, train = cells()
    exec(check, variables)
    assert "This machine is ready." in capsys.readouterr().out

    exec(train, variables | {"MAX_TIME": "0.001s"})
    assert "Run this cell again to resume." in capsys.readouterr().out
    assert claims(DRIVE)["table1"]["n"] == 0

    exec(train, variables)
    assert "The table is finished." in capsys.readouterr().out
    assert claims(DRIVE)["table1"]["n"] == 1
    assert Path(DRIVE, "report/index.html").is_file()
    assert not Path("outputs").exists()


def test_the_notebook_stops_on_a_machine_without_its_device(variables):
    with pytest.raises(RuntimeError, match="repro doctor failed with exit status 1"):
        exec(cells()[0], variables | {"DEVICE": "cuda:99"})
