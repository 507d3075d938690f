"""`train`, `study` and `evaluate`, which work in a child process."""

import json
import logging
import os
import random
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import claims, wait_for
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra

from repro import UserError, evaluate, list_runs, load_run, study, train
from repro.api import process

pytestmark = pytest.mark.slow

ENDLESS = "protocol=full", "protocol.epochs=1000000", "trainer.max_epochs=null"


@pytest.fixture(autouse=True)
def _one_setting(_in_an_empty_folder, tmp_path_factory, monkeypatch):
    """The same directory and environment for every test, so that they share a child process."""
    monkeypatch.chdir(tmp_path_factory.getbasetemp())
    environment = process._environment() | {"PYTEST_CURRENT_TEST": ""}
    monkeypatch.setattr(process, "_environment", lambda: environment)


@pytest.fixture
def here(tiny, tmp_path):
    """Overrides for a tiny run in this test's own output folder."""
    return [*tiny, f"output_dir={tmp_path}"]


def callers_state():
    loggers = [logging.getLogger(name) for name in ("", "repro")]
    return (
        torch.get_rng_state().tolist(),
        np.random.get_state()[1].tolist(),
        random.getstate(),
        torch.get_num_threads(),
        [(list(logger.handlers), logger.level, logger.propagate) for logger in loggers],
        signal.getsignal(signal.SIGINT),
        (Path.cwd(), dict(os.environ), list(sys.path)),
    )


def test_a_call_gives_the_commands_run_and_leaves_the_caller_alone(repro, here, tmp_path, capfd):
    Path(tmp_path, "theirs.yaml").write_text("own: 1")
    GlobalHydra.instance().clear()  # other tests run commands in this process
    before = callers_state()
    with initialize_config_dir(str(tmp_path), version_base=None), torch.no_grad():
        run = train(*here, {"optimizer.lr": np.float64(0.05)})
        assert compose("theirs").own == 1
    assert callers_state() == before
    assert "images/s" in capfd.readouterr().out

    assert run.result == json.loads((run.path / "result.json").read_bytes())
    rows = (run.path / "metrics.jsonl").read_text().splitlines()
    assert list(run.history["train/loss"]) == [json.loads(row)["train/loss"] for row in rows]
    assert train(*here, "optimizer.lr=5e-2", quiet=True) == run and not capfd.readouterr().out
    assert load_run(run).classes == ["0", "1", "2"]
    assert list(list_runs(run).id) == [run.id]
    scores = evaluate(run)
    assert scores[0]["error"] == run.result["test_error"]
    assert scores == json.loads(repro("eval", run.path, "--format", "json").out)

    repro("train", *here, "optimizer.lr=0.05", f"output_dir={tmp_path}/command")
    (theirs,) = list_runs(output_dir=tmp_path / "command").itertuples()
    assert (theirs.id, theirs.weights_sha256) == (run.id, run.result["weights_sha256"])


def test_threads_get_the_bits_of_a_run_made_alone(here, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        both = [pool.submit(train, *here) for _ in range(2)]
        while not all(future.done() for future in both):
            torch.manual_seed(random.randrange(1000))
            threading.Event().wait(0.01)
    alone = train(*here, f"output_dir={tmp_path}/alone")
    assert {f.result().result["weights_sha256"] for f in both} == {alone.result["weights_sha256"]}


@pytest.mark.parametrize(
    ("overrides", "error", "message"),
    [
        (["sed=1"], UserError, "Did you mean 'seed'"),
        (["seed=0,1"], UserError, "trains one run"),
        (["hydra/launcher=joblib"], UserError, "trains one run"),
        (["optimizer._target_=__main__.Mine"], UserError, "%%writefile"),
        (
            ["optimizer=adam", "+optimizer.capturable=true", "optimizer.fused=false"],
            RuntimeError,
            "train.log",
        ),
        ([*ENDLESS, "trainer.max_time=0.2s"], TimeoutError, "same call resumes"),
    ],
)
def test_trouble_is_an_exception(here, overrides, error, message):
    with pytest.raises(error, match=message):
        train(*here, *overrides, quiet=True)


def test_a_diverged_run_is_returned_and_a_warning_is_pythons(here):
    with pytest.warns(UserWarning, match="architecture.widen has no effect") as caught:
        run = train(*here, "architecture.widen=filters", "optimizer.lr=1e38", "optimizer.l2=1e9")
    assert caught[0].filename == __file__
    assert run.result["status"] == "diverged" and "epoch" in run.history


def test_a_study_returns_its_rows_of_claims_json(here, tmp_path):
    frame = study("table1", *here, "seeds=2")
    expected = [claim for claim in claims(tmp_path).values() if claim["study"] == "table1"]
    assert frame.to_dict("records") == expected and list(frame.n) == [2, 2]


def test_an_interrupt_saves_before_it_is_raised(here, tmp_path):
    def interrupt():
        wait_for(lambda: list(tmp_path.glob("runs/*/checkpoint.pt")))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        train(*here, *ENDLESS, quiet=True)
    assert list(list_runs(output_dir=tmp_path).status) == ["interrupted"]
    assert list(tmp_path.glob("runs/*/checkpoint.pt"))


def test_each_call_sees_the_users_module_as_it_is_now(here, tmp_path):
    layer = "+architecture.layers.0.activation._target_=edited_between_calls.Own"
    runs = []
    for base in ("Tanh", "Sigmoid"):
        source = f"import torch\nclass Own(torch.nn.{base}): pass"
        (tmp_path / "edited_between_calls.py").write_text(source)
        runs.append(train(*here, layer, config_dir=str(tmp_path), quiet=True))
    assert runs[0].result["weights_sha256"] != runs[1].result["weights_sha256"]
    assert "Own" in repr(load_run(runs[1], config_dir=tmp_path))


def test_a_returned_run_remembers_its_config_folder(here, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path(tmp_path, "mine/activation").mkdir(parents=True)
    Path(tmp_path, "mine/far_away.py").write_text("import torch\nclass Own(torch.nn.Tanh): pass")
    Path(tmp_path, "mine/activation/own.yaml").write_text("activation: {_target_: far_away.Own}")
    run = train(*here, "activation=own", config_dir=tmp_path / "mine", quiet=True)
    assert evaluate([run])[0]["error"] == run.result["test_error"]
    assert load_run(run).classes == ["0", "1", "2"]
