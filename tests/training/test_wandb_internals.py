"""The private parts of the W&B client work as we expect, and a run does not depend on them."""

import re
from pathlib import Path

import pytest
from helpers import ROOT, only_run, serving
from pydantic import BaseModel

from repro.tracking import wandb_internals

SERVER = "https://wandb.example"  # only looked up in a file, and never contacted
READER = "wandb.sdk.lib.wbauth.read_netrc_auth"


def test_no_other_module_uses_a_private_part():
    private = re.compile(r"wandb\.sdk|wandb\._|\.x_(disable|stats)")
    sources = (ROOT / "src").rglob("*.py")
    users = [path.name for path in sources if private.search(path.read_text("utf-8"))]
    assert users == ["wandb_internals.py"]


def test_a_stored_key_is_found_for_its_own_server_only(monkeypatch):
    Path("netrc").write_text(f"machine wandb.example login user password {'k' * 40}\n")
    monkeypatch.setenv("NETRC", "netrc")
    assert wandb_internals.has_stored_key(SERVER)
    assert not wandb_internals.has_stored_key("https://other.example")
    monkeypatch.setattr(READER, lambda *, renamed: "key")
    assert not wandb_internals.has_stored_key(SERVER)


def test_system_metrics_are_turned_off_if_the_client_has_the_setting():
    import wandb

    class LaterSettings(BaseModel):
        """Like `wandb.Settings`, it refuses to be given a field that it does not have."""

    settings = wandb.Settings()
    assert not settings.x_disable_stats
    wandb_internals.disable_system_metrics(settings)
    assert settings.x_disable_stats
    wandb_internals.disable_system_metrics(LaterSettings())


@pytest.mark.slow
def test_without_the_key_reader_a_run_warns_and_is_logged_offline(repro, tiny, monkeypatch):
    import wandb

    monkeypatch.delattr(READER)
    monkeypatch.delenv("WANDB_MODE")
    for probe in ("STATS", "META", "MACHINE_INFO"):
        monkeypatch.setenv(f"WANDB__DISABLE_{probe}", "true")
    with serving(Path.cwd()) as server:  # the only host that the client knows
        monkeypatch.setenv("WANDB_BASE_URL", server.url)
        try:
            ran = repro("train", *tiny)
        finally:
            wandb.teardown()
    assert ran.err.count("set WANDB_API_KEY") == 1 and "W&B failed" not in ran.err
    assert only_run().status == "completed"
    assert len(list(Path("outputs/wandb").glob("offline-run-*"))) == 1
