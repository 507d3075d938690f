"""The W&B mirror, read back from the client's offline files, and against a loopback stand-in."""

import gzip
import http.server
import json
import signal
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest
from api.examples import blocks_under
from helpers import only_run, serving

from repro.config.run import Wandb
from repro.report.verdicts import Findings
from repro.runs.store import Store
from repro.studies.plan import saved_plans
from repro.tracking import wandb_logger
from repro.training.step import Step

pytestmark = pytest.mark.slow

KEY = "k" * 40


class Service(http.server.BaseHTTPRequestHandler):
    """Just enough of W&B's protocol to start, resume and finish a run. It keeps the history."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request = json.loads(gzip.decompress(body) if body[:2] == b"\x1f\x8b" else body)
        history, query = self.server.history, request.get("query", "")
        project = {"id": "p", "name": "maxout-repro", "entity": {"id": "e", "name": "team"}}
        data = {"viewer": {"id": "u", "entity": "team", "username": "team", "flags": "{}"}}
        if "upsertBucket" in query and request["variables"].get("name") in self.server.deleted:
            self.send_response(self.server.deleted_status)
            self.end_headers()
            message = "run r was previously created and deleted; try a new run id"
            self.wfile.write(json.dumps({"errors": [{"message": message}]}).encode())
            return
        if "upsertBucket" in query:
            self.server.upserts.append(request["variables"])
            project["name"] = request["variables"].get("project") or project["name"]
            bucket = {"id": "b", "name": request["variables"]["name"], "project": project}
            data = {"upsertBucket": {"bucket": bucket, "inserted": True}}
        elif "RunResumeStatus" in query:
            tail = {"historyLineCount": len(history), "historyTail": json.dumps(history[-1:])}
            empty = {"eventsLineCount": 0, "logLineCount": 0, "eventsTail": "[]", "config": "{}"}
            started = {"id": "b", "name": "r", "summaryMetrics": "{}", "wandbConfig": '{"t": 1}'}
            data = {"model": project | {"bucket": (started | tail | empty) if history else None}}
        elif "upsertSweep" in query:
            data = {"upsertSweep": {"sweep": {"name": "sweep1", "project": project}}}
        elif "createAgent" in query:
            data = {"createAgent": {"agent": {"id": "agent1"}}}
        elif "agentHeartbeat" in query:
            commands = [self.server.commands.pop(0)] if self.server.commands else []
            data = {"agentHeartbeat": {"agent": {"id": "agent1"}, "commands": json.dumps(commands)}}
        elif "createRunFiles" in query:
            data = {"createRunFiles": {"runID": "b", "uploadHeaders": [], "files": []}}
        history += request.get("files", {}).get("wandb-history.jsonl", {}).get("content", [])
        for line in request.get("files", {}).get("wandb-summary.json", {}).get("content", []):
            self.server.summary = json.loads(line)
        self.send_response(self.server.status)
        self.end_headers()
        reply = {"data": data} if self.server.status == 200 else {"errors": [{"message": "no"}]}
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def service(monkeypatch):
    """A new user: no mode and no key. The client knows of no host but the stand-in."""
    import wandb

    with serving(handler=Service) as server:
        server.history, server.status = [], 200
        server.upserts, server.summary, server.deleted = [], {}, set()
        monkeypatch.delenv("WANDB_MODE")
        monkeypatch.setenv("WANDB_BASE_URL", server.url)
        for probe in ("STATS", "META", "MACHINE_INFO"):
            monkeypatch.setenv(f"WANDB__DISABLE_{probe}", "true")
        yield server
        wandb.teardown()


def offline_runs():
    """Each offline run's records by kind, and its final summary."""
    runs = []
    for folder in sorted(Path("outputs/wandb").glob("offline-run-*")):
        command = [sys.executable, "-m", "wandb", "leet", "inspect", "--json", folder]
        records = defaultdict(list)
        for line in subprocess.check_output(command, text=True).splitlines():
            record = json.loads(line)
            records[record["type"]].append(record.get(record["type"]))
        records["final"] = {k: v for r in records["summary"] for k, v in r["update"].items()}
        runs.append(records)
    return runs


def once_at_update(monkeypatch, number, action):
    call, updates = Step.__call__, iter(range(1, 10**6))
    monkeypatch.setattr(
        Step, "__call__", lambda *a: (next(updates) == number and action(), call(*a))
    )


def test_without_a_key_a_run_is_mirrored_offline(repro, tiny):
    repro("train", *tiny, "wandb.tags=[mine]")
    (records,), run = offline_runs(), only_run()
    start = records["run"][0]
    assert (start["display_name"], start["run_group"]) == (run.name, "custom")
    assert {"mine", "maxout_mlp"} <= set(start["tags"])
    assert start["config"]["update"]["architecture"] == run.config["architecture"]
    assert [r["item"]["train/loss"] for r in records["history"]] == [
        r["train/loss"] for r in run.folder.rows()
    ]
    assert records["final"]["test_error"] == run.result["test_error"]
    assert not records["exit"][0].get("exit_code")


def test_jobs_that_share_a_process_each_have_their_own_wandb_run(repro, tiny):
    repro("train", "-m", *tiny, "seed=0,1")
    logged = {
        records["run"][0]["config"]["update"]["run_id"]: [
            r["item"]["train/loss"] for r in records["history"]
        ]
        for records in offline_runs()
    }
    runs = Store("outputs").runs()
    assert len(runs) == 2
    assert logged == {run.id: [row["train/loss"] for row in run.folder.rows()] for run in runs}


def test_a_failed_run_shows_as_failed_and_when_resumed_has_its_whole_history(
    repro, tiny, monkeypatch
):
    once_at_update(monkeypatch, 9, lambda: 1 / 0)
    repro("train", *tiny, fails="ZeroDivisionError")
    (failed,) = offline_runs()
    assert (failed["exit"][0]["exit_code"], failed["final"]["status"]) == (1, "failed")
    repro("train", *tiny)
    (resumed,) = offline_runs()
    assert [r["item"]["total_epochs"] for r in resumed["history"]] == list(
        range(1, len(only_run().folder.rows()) + 1)
    )


@pytest.mark.parametrize("broken", ["init", "Run.log", "Run.finish"])
def test_trouble_with_wandb_costs_no_run(repro, tiny, monkeypatch, broken):
    monkeypatch.setattr(f"wandb.{broken}", lambda *_, **__: 1 / 0)
    assert repro("train", *tiny).err.count("W&B failed") == 1
    assert only_run().status == "completed"


@pytest.mark.parametrize(
    ("mode", "variable", "key", "chosen"),
    [
        ("auto", None, None, "offline"),
        ("online", None, None, "offline"),
        ("auto", None, "variable", "online"),
        ("auto", None, "netrc", "online"),
        ("auto", "offline", "netrc", "offline"),
        ("auto", "dryrun", "variable", "offline"),
        ("disabled", "online", "variable", "disabled"),
    ],
)
def test_it_goes_online_with_a_key_and_never_without(
    monkeypatch, service, mode, variable, key, chosen
):
    if variable:
        monkeypatch.setenv("WANDB_MODE", variable)
    if key == "variable":
        monkeypatch.setenv("WANDB_API_KEY", KEY)
    elif key:
        Path("netrc").write_text(f"machine {service.url[7:]} login user password {KEY}\n")
        monkeypatch.setenv("NETRC", "netrc")
    assert wandb_logger.choose_mode(Wandb(mode=mode, project="p")) == chosen


def test_online_a_resumed_run_sends_each_row_once(repro, tiny, monkeypatch, service):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    once_at_update(monkeypatch, 10, lambda: signal.raise_signal(signal.SIGINT))
    repro("train", *tiny, status=130)
    assert len(service.history) == 2
    repro("train", *tiny)
    assert [json.loads(line)["train/loss"] for line in service.history] == [
        r["train/loss"] for r in only_run().folder.rows()
    ]
    assert wandb_logger.is_uploaded(only_run().folder)


def test_a_refused_key_means_offline_and_upload_sends_the_run_later(
    repro, tiny, monkeypatch, service
):
    repro("wandb", "upload", fails="wandb login")
    wandb_logger._client().teardown()  # as the end of that command's process would
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    service.status = 401
    assert "W&B goes offline" in repro("train", *tiny).err
    repro("wandb", "upload", fails="did not reach W&B")
    service.status = 200
    assert "Sent 1 run" in repro("wandb", "upload").out
    assert len(service.history) == len(only_run().folder.rows())
    assert "Sent 0 run" in repro("wandb", "upload").out


def record():
    return only_run().folder.read_json("wandb.json")


@pytest.mark.parametrize("status", [409, 410])
def test_a_run_deleted_in_wandb_is_uploaded_under_a_new_id(
    repro, tiny, monkeypatch, service, status
):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    monkeypatch.setattr(wandb_logger, "TIMEOUT", 15)
    repro("train", *tiny)
    rows, first = len(service.history), record()["id"]
    repro("wandb", "upload", only_run().id)
    assert (len(service.history), record()["id"]) == (rows, first)

    service.deleted, service.deleted_status, service.history = {first}, status, []
    assert "Sent 1 run" in repro("wandb", "upload", only_run().id).out
    assert len(service.history) == rows
    assert first != record()["id"] == service.upserts[-1]["name"]


def test_each_trial_of_a_wandb_sweep_gets_its_metric(repro, tiny, monkeypatch, service):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    with monkeypatch.context() as agent:  # the variables that `wandb agent` sets
        agent.setenv("WANDB_SWEEP_ID", "sweep1")
        agent.setenv("WANDB_PROJECT", "tuning")
        for trial in ("trial1", "trial2"):
            agent.setenv("WANDB_RUN_ID", trial)
            service.history, service.summary = [], {}
            assert ("already finished" in repro("train", *tiny).out) == (trial == "trial2")
            assert service.upserts[-1]["name"] == trial
            assert service.summary["valid_error"] == only_run().result["valid_error"]
            assert len(service.history) == len(only_run().folder.rows())
            assert (record()["id"], record()["uploaded"]) == ("trial1", True)
    service.upserts.clear()
    repro("wandb", "upload", only_run().id)
    assert (service.upserts[0]["name"], service.upserts[0]["project"]) == ("trial1", "tuning")


def test_the_manuals_sweep_in_python_reports_each_trials_error(monkeypatch, service):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    service.commands = [
        {"type": "run", "run_id": f"trial{n}", "args": {"optimizer.lr": {"value": lr}}}
        for n, lr in enumerate((0.05, 0.2))
    ]
    Path("tune.py").write_text(*blocks_under("python", "A W&B Sweep"))
    subprocess.run([sys.executable, "tune.py"], check=True, timeout=300)
    errors = {
        run.settings["optimizer.lr"]: run.result["valid_error"] for run in Store("outputs").runs()
    }
    assert [json.loads(line)["valid_error"] for line in service.history] == [
        errors[0.05],
        errors[0.2],
    ]
    assert {upsert["name"] for upsert in service.upserts} - {None} == {"trial0", "trial1"}


@pytest.mark.parametrize(
    ("typed", "project"),
    [
        ([], "thesis"),
        (["wandb.project=own"], "own"),
        (["wandb.project=maxout-repro"], "maxout-repro"),
    ],
)
def test_the_projects_variable_replaces_only_the_default(repro, tiny, monkeypatch, typed, project):
    monkeypatch.setenv("WANDB_PROJECT", "thesis")
    repro("train", *tiny, *typed)
    assert offline_runs()[0]["run"][0]["project"] == project


def test_the_dashboard_shows_only_names_that_a_study_logs(repro, tiny):
    from repro.report.wandb_dashboard import build_report, build_workspace

    repro("study", "table1", *tiny, "seeds=1")
    training, verdicts = offline_runs()
    group = saved_plans(Store("outputs"))["table1"].group
    assert group.startswith("table1-")  # a changed recipe is not averaged with the paper's
    assert [(r["run"][0]["run_group"], r["run"][0]["job_type"]) for r in (training, verdicts)] == [
        (group, "maxout"),
        (group, "verdicts"),
    ]
    assert verdicts["final"]["verdict/table1"] == "indicative"
    logged = {key.split(".")[0] for run in (training, verdicts) for key in run["final"]}

    store = Store("outputs")
    workspace = build_workspace("team", "p")
    report = build_report("team", "p", [Findings.of(saved_plans(store)["table1"], store)])
    panels = [
        p for part in (*workspace.sections, *report.blocks) for p in getattr(part, "panels", [])
    ]
    named = set()
    for panel in panels:
        named |= {getattr(panel, key) for key in ("x", "table_name") if hasattr(panel, key)}
        named |= {
            name for key in ("y", "metrics", "media_keys") for name in getattr(panel, key, [])
        }
    assert len(named) == 14 and named <= logged
    for built in (workspace, report):  # what `save` sends
        assert "total_epochs" in built._to_model().spec.model_dump_json()
