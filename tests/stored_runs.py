"""Run folders that are written without training, a server for their report, and sample filters."""

import contextlib
import math
import threading
from pathlib import Path
from unittest import mock

import yaml
from helpers import TINY

from repro.compose.composer import Composer
from repro.report import live
from repro.report.server import ReportServer
from repro.report.write import ReportWriter
from repro.runs.store import Store
from repro.studies.plan import Plan

FILTERS = yaml.safe_load(
    Path(__file__).with_name("runs").joinpath("filter_examples.yaml").read_bytes()
)
RESULT = {"status": "completed", "valid_error": 0.1, "test_error": 0.1, "blew_up": False}
TRAINING = {  # what a study also reads from a completed run's result
    "parameters": 100,
    "phases": [{"phase": "holdout", "epochs": 1, "examples": 100}],
    "provenance": {"seconds": 1.0, "precision": "fp32"},
}


def write_runs(root, runs):
    """Write a folder for each id in `runs`, with its changes to the settings and the result."""
    config = Composer().config(["dataset=custom", "dataset.path=tiny.npz", *TINY])
    store = Store(root)
    for run_id, changes in runs.items():
        values = config.dump(exclude_unset=True)
        for key in changes.keys() - RESULT.keys():
            section, _, name = key.rpartition(".")
            (values[section] if section else values)[name] = changes[key]
        folder = store.folder(run_id)
        folder.path.mkdir(parents=True)
        (folder / "config.yaml").write_text(yaml.dump({"format": 1} | values, Dumper=yaml.CDumper))
        result = {key: changes.get(key, usual) for key, usual in RESULT.items()}
        if result["status"] != "interrupted":
            folder.write_result(result | TRAINING)
    return store


def write_filter_examples(root):
    """Write the runs and the studies on which the filters are tested."""
    store = write_runs(root, FILTERS["runs"])
    study = {"title": "A study", "seeds": 2, "arms": {"arm": {"label": "An arm"}}}
    for name, ids in FILTERS["studies"].items():
        slots = [{"arm": "arm", "seed": seed, "ids": [run_id]} for seed, run_id in enumerate(ids)]
        Plan.parse({"name": name, "study": study, "slots": slots}).save(store)
    return store


def epoch(number, error=0.5):
    return {"phase": "holdout", "epoch": number, "train/loss": 1 / number, "valid/error": error}


@contextlib.contextmanager
def served(store):
    """Serve a store's report as `repro report --serve` does, but look for news at every request."""
    writer = ReportWriter(store, {})
    folder = writer.write().page.parent
    with (
        mock.patch.object(live, "CPU_SHARE", math.inf),
        ReportServer.on(0, folder, live.LiveReport(writer)) as server,
    ):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
