"""`repro report --serve`: what it serves, to whom, and how it follows running jobs."""

import http.client
import json
import re
import shutil
import signal
import socket
from pathlib import Path
from urllib.request import urlopen

import pytest
from helpers import start
from stored_runs import epoch, served, write_runs

from repro.report import live
from repro.report.live import LiveReport
from repro.report.write import ReportWriter
from repro.runs.folder import RunFolder, append, as_lines


@pytest.fixture
def store():
    return write_runs("outputs", {"done": {}, "going": {"status": "interrupted", "seed": 1}})


@pytest.fixture
def server(store):
    with served(store) as server:
        yield server


def get(server, path, method="GET", **headers):
    connection = http.client.HTTPConnection(*server.server_address)
    connection.request(method, path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def data(server, name):
    status, script = get(server, f"/explorer/{name}")
    assert status == 200
    return json.loads(script[script.index("(") + 1 : script.rindex(")")]) if script else None


def test_it_follows_a_job_from_its_first_epoch_to_its_result(server, store):
    folder = store.folder("going")

    def now():
        index = data(server, "index.js")
        assert data(server, f"index.js?{index['live']}") is None  # nothing more has happened
        return index["runs"][1]

    first = now()
    assert first["status"] == "interrupted"
    with folder.locked():
        assert now()["status"] == "running"
        append(folder.metrics, as_lines([epoch(1, 0.4), epoch(2, 0.5)]) + b'{"phase": "hol')
        run = now()
        assert (run["reached"], run["best_so_far"]) == ("holdout, epoch 2", 0.4)
        assert run["file"] != first["file"]
        assert data(server, run["file"])["going"]["curves"]["valid/error"] == [0.4, 0.5]
        folder.log.write_text("A new line\n")
        assert now()["file"] != run["file"]
    assert now()["status"] == "interrupted"  # as after a kill, which changes no file

    folder.write_rows([epoch(1)])
    folder.write_result({"status": "completed", "valid_error": 0.1234, "test_error": 0.4321})
    assert now()["valid_error"] == 0.1234
    assert "43.21%" in get(server, "/")[1]
    shutil.rmtree(folder.path)
    assert len(data(server, "index.js")["runs"]) == 1


def test_only_a_run_that_changed_is_read_again(server, store, monkeypatch):
    data(server, "index.js")
    read, config = [], RunFolder.config
    monkeypatch.setattr(RunFolder, "config", lambda self: read.append(self.id) or config(self))
    store.folder("going").write_rows([epoch(1)])
    data(server, "index.js")
    assert read == ["going"]


def test_it_rests_in_proportion_to_the_work_of_looking(store, monkeypatch):
    report = LiveReport(ReportWriter(store, {}))
    script, clock, cpu = report.index(), [100.0], iter(range(10))  # each look takes a second
    monkeypatch.setattr(live.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(live.time, "thread_time", lambda: next(cpu))
    report.index()
    store.folder("going").write_rows([epoch(1)])
    clock[0] += 19
    assert report.index() == script
    clock[0] += 2
    assert "epoch 1" in report.index()


def test_it_serves_the_report_and_nothing_else(server, store):
    report = store.root / "report"
    (report / ".hidden").write_text("x")
    (report / "link.yaml").symlink_to(store.folder("done").path.resolve() / "config.yaml")
    assert server.server_address[0] == "127.0.0.1"
    assert get(server, "/runs.html") == (200, (report / "runs.html").read_text("utf-8"))
    assert get(server, "/claims.json", Host="localhost:9000")[0] == 200  # through an SSH tunnel
    for path in (
        "/../runs/done/config.yaml",
        "/%2e%2e/runs/done/config.yaml",
        "/link.yaml",
        "/.hidden",
        "/explorer/",
        "/explorer/absent.js",
        "/a%00b",
    ):
        assert get(server, path)[0] == get(server, path, "HEAD")[0] == 404, path
    assert get(server, "/runs.html", Host="example.org")[0] == 403
    assert get(server, "/runs.html", "POST")[0] == 501


def test_a_bad_port_is_refused_before_anything_is_written(repro):
    repro("report", "--port", "8000", fails="only used with --serve")
    repro("report", "--serve", "--port", "70000", fails="from 0 to 65535")
    assert not Path("outputs").exists()


@pytest.mark.slow
def test_the_command_moves_to_a_free_port_says_where_and_stops_on_ctrl_c(store):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port, said = taken.getsockname()[1], ""
        command = start("report", "--serve", "--port", port)
        try:
            while not (url := re.search(r"http://127\.0\.0\.1:\d+/runs\.html", said)):
                line = command.stdout.readline()
                assert line, said
                said += line
            assert f"Port {port} is in use" in said and f":{port}/" not in url[0]
            with urlopen(url[0]) as response:
                assert b"explorer/index.js" in response.read()
            command.send_signal(signal.SIGINT)
            assert command.communicate(timeout=60)[0] == "" and command.returncode == 0
        finally:
            command.kill()
