"""Real processes and real signals. Whatever happens, the results are an undisturbed run's."""

import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from helpers import ROOT, results, start, wait_for

from repro.cli.main import main
from repro.runs.folder import RunFolder
from repro.runs.identity import run_id
from repro.runs.store import Store
from repro.training import checkpoint

pytestmark = pytest.mark.slow

# A few seconds a run: two phases of 60 epochs.
LONG = ["trainer.max_epochs=60", "trainer.batch_size=1", "optimizer.lr=0.01", "protocol=finetune"]
SWEEP = ["-m", "seed=0,1,2,3"]
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, tiny):
    root = tmp_path_factory.mktemp("undisturbed")
    for seed in range(4):
        assert main(["train", *tiny, *LONG, f"seed={seed}", f"output_dir={root}"]) == 0
    return results(root)


def rows_so_far():
    return sum(len(Store("outputs").folder(name).rows()) for name in Store("outputs").ids())


def times_trained():
    """How often each run logged each epoch."""
    return Counter(
        (run.id, *epoch)
        for run in Store("outputs").runs()
        for epoch in re.findall(r" (holdout|finetune) +(\d+)  loss", run.folder.log.read_text())
    )


def mid_run():
    """The process of a run that has begun and has most of its way to go: it has the log open."""
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        with suppress(OSError):
            log = link.readlink()
            ours = log.name == "train.log" and log.is_relative_to(Path.cwd())
            if ours and 0 < len(RunFolder(log.parent).rows()) < 40:
                return int(link.parts[2])


def finish(process, status=0):
    out = process.communicate(timeout=600)[0]
    assert process.returncode == status and "Traceback" not in out, out
    return out


def test_killed_at_random_moments_a_run_ends_in_the_same_bits(tiny, config, undisturbed):
    rng, phases = random.Random(0), set()
    expected_id = run_id(config(*LONG))
    for goal in sorted(rng.sample(range(1, 50), 3) + rng.sample(range(61, 100), 3)):
        goal = max(goal, rows_so_far() + 1)
        process = start("train", *tiny, *LONG, "trainer.checkpoint_seconds=0.005")
        wait_for(lambda goal=goal: rows_so_far() >= goal)
        time.sleep(rng.uniform(0, 0.05))
        os.killpg(process.pid, signal.SIGKILL)
        finish(process, -signal.SIGKILL)
        phases.add(checkpoint.latest(Store("outputs").folder(expected_id))["position"]["phase"])
    finish(start("train", *tiny, *LONG))
    assert phases == {"holdout", "finetune"}
    assert results() == {expected_id: undisturbed[expected_id]}
    assert max(times_trained().values()) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_says_how_to_go_on(tiny, undisturbed, number):
    process = start("train", *tiny, *LONG, env=os.environ | {"WANDB_MODE": "offline"})
    wait_for(rows_so_far)
    os.killpg(process.pid, number)
    assert "The same command resumes it" in finish(process, 128 + number).splitlines()[-1]
    assert "Resuming" in finish(start("train", *tiny, *LONG))
    assert results().items() <= undisturbed.items()


@pytest.mark.parametrize("launcher", [[], JOBLIB], ids=["basic", "joblib"])
@pytest.mark.parametrize("victim", ["a job", "the sweep alone", "everything", "ctrl-c"])
def test_a_sweep_loses_nothing(tiny, undisturbed, launcher, victim):
    words = "train", *tiny, *LONG, *SWEEP, *launcher
    process = start(*words)
    wait_for(lambda: any(run.status == "completed" for run in Store("outputs").runs()))
    pid = wait_for(mid_run)
    if victim == "a job":
        os.kill(pid, signal.SIGKILL)
        out = finish(process, 1)
        assert "3 completed, 1 failed." in out and "was killed" in out
    elif victim == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
        out = finish(process, 130)
        assert re.search(r"\d completed, \d interrupted", out) and "95% interval" in out
    else:
        (os.killpg if victim == "everything" else os.kill)(process.pid, signal.SIGKILL)
        process.communicate(timeout=120)  # the pipe closes when the last descendant has gone
        assert any(run.status == "interrupted" for run in Store("outputs").runs())
    finish(start(*words))
    assert results() == undisturbed and max(times_trained().values()) == 1


def test_the_death_of_one_of_joblibs_own_workers_stops_nothing(tiny, undisturbed):
    process = start("train", *tiny, *LONG, *SWEEP, *JOBLIB)
    wait_for(rows_so_far)
    children = Path(f"/proc/{process.pid}/task").glob("*/children")
    pids = [pid for path in children for pid in path.read_text().split()]
    os.kill(
        next(int(p) for p in pids if b"LokyProcess" in Path(f"/proc/{p}/cmdline").read_bytes()),
        signal.SIGKILL,
    )
    assert "The launcher failed" in process.communicate(timeout=600)[0]
    assert process.returncode == 0
    assert results() == undisturbed and max(times_trained().values()) == 1


def test_one_sweep_started_twice_at_once_trains_each_run_once(tiny, undisturbed):
    for process in [start("train", *tiny, *LONG, *SWEEP) for _ in range(2)]:
        assert "4 completed." in finish(process)
    assert results() == undisturbed and max(times_trained().values()) == 1


@pytest.fixture
def slurm(needs):
    needs("slurmctld", root=True)
    command = [ROOT / "scripts/local_slurm.sh", "sh", "-c", 'echo "$SLURM_CONF"; cat']
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as script:
        yield os.environ | {"SLURM_CONF": script.stdout.readline().strip()}
        script.stdin.close()


def test_on_slurm_a_job_at_its_time_limit_saves_is_requeued_and_finishes(tiny, undisturbed, slurm):
    def ask(*command):
        return subprocess.run(command, env=slurm, capture_output=True, text=True, check=True).stdout

    process = start("train", *tiny, *LONG, *SWEEP, "hydra/launcher=submitit_slurm", env=slurm)
    pid = wait_for(mid_run)
    job = re.search(rb"\0SLURM_JOB_ID=(\d+)", Path(f"/proc/{pid}/environ").read_bytes())[1].decode()
    # Hold the job still and bring its limit near. Slurm wakes it along with the warning.
    os.kill(pid, signal.SIGSTOP)
    ask("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    wait_for(lambda: "Restarts=1" in ask("scontrol", "show", "job", job))
    ask("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    assert "4 completed." in finish(process)
    assert any("Resuming" in run.folder.log.read_text() for run in Store("outputs").runs())
    assert results() == undisturbed and max(times_trained().values()) == 1
