"""Real processes and real signals. Whatever happens, the results are an undisturbed run's.

Starting Python and importing torch takes far longer than these runs. So a command gets a process
of its own when it is to be killed, and the command that finishes its work mostly runs in this one.
"""

import os
import random
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from end_to_end.pausing import ask_for_pauses, paused, release
from helpers import ROOT, Forked, results, start, wait_for

from repro.cli.main import main
from repro.runs.store import Store
from repro.training import checkpoint

pytestmark = pytest.mark.slow

# Two phases of 30 epochs, which last long enough to be killed at random moments.
LONG = ["trainer.max_epochs=30", "trainer.batch_size=1", "optimizer.lr=0.01", "protocol=finetune"]
# Two phases of 3 epochs, which stay alive by pausing.
PAUSING = ["schedule=constant", "schedule._target_=pausing.Pausing", "protocol=finetune"]
PAUSING += ["--config-dir", str(Path(__file__).parent)]
SWEEP = ["-m", "seed=0,1,2,3"]
JOBLIB = ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, tiny):
    root = tmp_path_factory.mktemp("undisturbed")
    for seed in range(4):
        assert main(["train", *tiny, *PAUSING, f"seed={seed}", f"output_dir={root}"]) == 0
    return results(root)


def count(status):
    return sum(run.status == status for run in Store("outputs").runs())


def rows_so_far():
    return sum(len(Store("outputs").folder(name).rows()) for name in Store("outputs").ids())


def times_trained():
    """How often each run logged each epoch."""
    return Counter(
        (run.id, *epoch)
        for run in Store("outputs").runs()
        for epoch in re.findall(r" (holdout|finetune) +(\d+)  loss", run.folder.log.read_text())
    )


def finish(process, status=0):
    out = process.communicate(timeout=600)[0]
    assert process.returncode == status and "Traceback" not in out, out
    return out


def test_killed_at_random_moments_a_run_ends_in_the_same_bits(repro, tiny):
    rng, phases = random.Random(0), set()
    repro("train", *tiny, *LONG, "output_dir=undisturbed")
    (expected_id,) = results("undisturbed")
    for goal in sorted(rng.sample(range(1, 20), 3) + rng.sample(range(32, 45), 3)):
        goal = max(goal, rows_so_far() + 1)
        process = Forked("train", *tiny, *LONG, "trainer.checkpoint_seconds=0.005")
        wait_for(lambda goal=goal: rows_so_far() >= goal)
        time.sleep(rng.uniform(0, 0.05))
        os.killpg(process.pid, signal.SIGKILL)
        finish(process, -signal.SIGKILL)
        phases.add(checkpoint.latest(Store("outputs").folder(expected_id))["position"]["phase"])
    repro("train", *tiny, *LONG)
    assert phases == {"holdout", "finetune"}
    assert results() == results("undisturbed")
    assert max(times_trained().values()) == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_says_how_to_go_on(repro, tiny, undisturbed, number):
    ask_for_pauses()
    process = start("train", *tiny, *PAUSING, env=os.environ | {"WANDB_MODE": "offline"})
    wait_for(paused)
    os.killpg(process.pid, number)
    assert "The same command resumes it" in finish(process, 128 + number).splitlines()[-1]
    assert "Resuming" in repro("train", *tiny, *PAUSING).out
    assert count("completed") == 1 and results().items() <= undisturbed.items()


@pytest.mark.parametrize(("launcher", "workers"), [([], 1), (JOBLIB, 2)], ids=["basic", "joblib"])
@pytest.mark.parametrize("victim", ["a job", "the sweep alone", "everything", "ctrl-c"])
def test_a_sweep_loses_nothing(repro, tiny, undisturbed, launcher, workers, victim):
    arguments = "train", *tiny, *PAUSING, *SWEEP
    pauses = 1 if victim == "a job" else workers
    ask_for_pauses(pauses, after=1)
    joblib_shuts_down = launcher and victim in ("a job", "ctrl-c")
    process = (start if joblib_shuts_down else Forked)(*arguments, *launcher)
    pids = wait_for(lambda: paused(pauses))
    if victim == "a job":
        os.kill(pids[0], signal.SIGKILL)
        out = finish(process, 1)
        assert "3 completed, 1 failed." in out and "was killed" in out
    elif victim == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
        out = finish(process, 130)
        assert re.search(rf"\d completed, {workers} interrupted", out) and "95% interval" in out
    else:
        (os.killpg if victim == "everything" else os.kill)(process.pid, signal.SIGKILL)
        process.communicate(timeout=120)  # the pipe closes when the last descendant has gone
        assert count("interrupted") == workers
    if launcher and victim == "everything":
        finish(start(*arguments, *launcher))
    else:
        repro(*arguments)
    assert results() == undisturbed and max(times_trained().values()) == 1


def test_the_death_of_one_of_joblibs_own_workers_stops_nothing(tiny, undisturbed):
    ask_for_pauses(2)
    process = start("train", *tiny, *PAUSING, *SWEEP, *JOBLIB)
    wait_for(lambda: paused(2))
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
    ask_for_pauses()
    processes = [Forked("train", *tiny, *PAUSING, *SWEEP) for _ in range(2)]
    (pid,) = wait_for(paused)
    wait_for(lambda: count("completed") == 3)  # the other sweep has gone past the run that is held
    release(pid)
    for process in processes:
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

    ask_for_pauses()
    process = start("train", *tiny, *PAUSING, *SWEEP, "hydra/launcher=submitit_slurm", env=slurm)
    (pid,) = wait_for(paused)
    job = re.search(rb"\0SLURM_JOB_ID=(\d+)", Path(f"/proc/{pid}/environ").read_bytes())[1].decode()
    # Bring the job's limit near. Slurm's warning ends the pause.
    ask("scontrol", "update", f"JobId={job}", "TimeLimit=2")
    wait_for(lambda: "Restarts=1" in ask("scontrol", "show", "job", job))
    ask("scontrol", "update", f"JobId={job}", "TimeLimit=60")
    assert "4 completed." in finish(process)
    assert any("Resuming" in run.folder.log.read_text() for run in Store("outputs").runs())
    assert results() == undisturbed and max(times_trained().values()) == 1
