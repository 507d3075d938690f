import re
import shlex
from pathlib import Path

import pytest

from repro.compose.composer import Composer
from repro.launch.job_queue import JobQueue, Outcome
from repro.launch.sweep import run_sweep
from repro.launch.sweeper import Sweeper
from repro.launch.worker import share_out
from repro.runs.store import Store
from repro.training import lifecycle

pytestmark = pytest.mark.usefixtures("in_process")


@pytest.fixture
def failing(monkeypatch):
    """The seeds whose runs fail."""
    seeds, prepare_data = set(), lifecycle.prepare_data

    def maybe(config):
        if config.seed in seeds:
            raise RuntimeError("out of tea")
        return prepare_data(config)

    monkeypatch.setattr(lifecycle, "prepare_data", maybe)
    return seeds


def test_a_run_that_lacks_only_a_probe_is_not_counted_as_to_train(repro, tiny):
    repro("train", *tiny)
    out = repro("train", "-m", *tiny, "seed=0,1", "probes=[activations]").out
    assert "2 runs, 1 to train, 1 to be measured." in out


def test_a_sweep_skips_what_is_finished_however_it_is_spelt(repro, tiny):
    assert "4 runs, 4 to train" in repro("train", "-m", *tiny, "optimizer.lr=1,0.1", "seed=0,1").out
    out = repro("train", "seed=range(3)", "optimizer.lr=1e-1,1.0,1", "-m", *tiny).out
    assert "6 runs, 2 to train" in out
    error = r"\S+% +(?:\S+% to \S+%|all equal)"
    assert len(re.findall(rf"^(?:0\.1|1) +{error} +{error} +3$", out, re.MULTILINE)) == 2
    assert len(Store("outputs").records("sweeps")) == 1


def test_a_failure_stops_no_other_job_and_is_retried_but_a_divergence_is_not(repro, tiny, failing):
    arguments = "train", "-m", *tiny, "seed=0,1", "optimizer.lr=0.1,1e38"
    failing.add(0)
    out = repro(*arguments, status=1).out
    assert "1 completed, 1 diverged, 2 failed." in out
    assert "Failed: seed=0 optimizer.lr=0.1: RuntimeError: out of tea" in out
    for run in Store("outputs").runs():
        assert ("out of tea" in run.folder.log.read_text()) == (run.status == "failed")
    failing.clear()
    out = repro(*arguments).out
    assert "2 to train" in out and "2 completed, 2 diverged." in out


def test_a_sweep_whose_first_jobs_fail_alike_stops_early(repro, tiny, failing):
    failing.update(range(9))
    ran = repro("train", "-m", *tiny, "seed=range(9)", status=1)
    assert "3 failed, 6 not started." in ran.out and "Stopped early" in ran.err
    failing.difference_update(range(3, 9))
    assert "6 completed, 3 failed." in repro("train", "-m", *tiny, "seed=range(9)", status=1).out


def test_cores_and_gpus_are_shared_out(config, monkeypatch):
    monkeypatch.setattr("repro.launch.worker.cpu_count", lambda: 16)
    gpus = {"cuda:0": None, "cuda:1": "It is too old.", "cuda:2": None}
    free = config().replace("trainer", threads=None, device="auto")
    shares = [share_out(free, slot, 4, gpus).trainer for slot in range(4)]
    assert [(share.threads, share.device) for share in shares] == [(4, "cuda:0"), (4, "cuda:2")] * 2
    chosen = share_out(config(), 1, 4, gpus).trainer
    assert (chosen.threads, chosen.device) == (1, "cpu")


def test_a_job_is_claimed_once_in_each_attempt():
    first, second = JobQueue(Path(), workers=2), JobQueue(Path(), workers=2)
    assert first.claim(0, attempt=0) and not second.claim(0, attempt=0)
    assert second.claim(1, attempt=0) and second.claim(0, attempt=1)


def test_a_job_reads_the_disk_only_when_it_is_refreshed(tiny):
    composer = Composer()
    job = Sweeper(composer, []).job(composer.config([*tiny, "trainer.precision=auto"]), {})
    lifecycle.train(job.config)
    assert (job.status, job.done, job.run, job.precision) == ("not started", False, None, "auto")
    job.refresh()
    assert (job.status, job.done, job.run.id) == ("completed", True, job.folder.id)
    assert job.precision == job.run.result["provenance"]["precision"]


def test_a_sweep_returns_its_groups_and_failures(tiny, failing):
    failing.add(2)
    result = run_sweep(Composer(), [*tiny, "seed=0,1,2"])
    assert result.summary.counts == {"completed": 2, "failed": 1} and not result.summary.finished
    assert [failure.label for failure in result.summary.failures] == ["seed=2"]
    assert [group.estimate("valid_error").n for group in result.groups] == [2]


STAGES = ["search.rate_stage.trials=4", "search.stages=[{trials:4,epochs:1},{trials:3,epochs:3}]"]


def test_a_search_never_scores_the_test_set_resumes_and_names_its_winner(repro, tiny):
    arguments = (
        "search",
        *tiny,
        *STAGES,
        "optimizer.lr=tag(log,interval(1e-3,1e60))",
        "architecture.pieces=2,3",
    )
    first = repro(*arguments).out
    runs = Store("outputs").runs()
    assert {run.status for run in runs} == {"completed", "diverged"}
    assert not any(
        run.result["test_error"] or (run.folder / "predictions.npz").exists() for run in runs
    )

    again = repro(*arguments).out
    assert again.count(" 0 to train") == 3 and again.splitlines()[-1] == first.splitlines()[-1]
    last_stage = [
        run for run in runs if run.settings["trainer.max_epochs"] == 3 and run.status == "completed"
    ]
    repro(*shlex.split(first.splitlines()[-1])[1:])
    (winner,) = [run for run in Store("outputs").runs() if run.result["test_error"] is not None]
    assert winner.result["valid_error"] == min(run.result["valid_error"] for run in last_stage)


def test_a_search_stops_at_a_stage_with_a_failed_trial(repro, tiny, failing):
    failing.add(1)
    out = repro("search", *tiny, *STAGES, "optimizer.lr=0.1,0.01", "seed=0,1", status=1).out
    assert "Failed: " in out and "Stage 2" not in out and "winner" not in out


def test_a_search_warns_when_the_best_lies_at_an_edge(repro, tiny):
    stages = "search.rate_stage=null", "search.stages=[{trials:12,epochs:3}]"
    ran = repro("search", *tiny, *stages, "optimizer.lr=tag(log,interval(1e-12,0.05))", "seed=0,1")
    assert "lies at the upper edge of its range" in ran.err
    assert len(Store("outputs").ids()) == 24


def test_by_default_a_search_takes_rate_decay_l2_and_dropout_less_what_is_fixed(repro, tiny):
    winner = repro(
        "search", *tiny, "search.rate_stage=null", "search.stages=[{trials:1,epochs:1}]"
    ).out.splitlines()[-1]
    assert [override.split("=")[0] for override in winner.split()[-3:]] == [
        "optimizer.lr",
        "optimizer.l2",
        "schedule.factor",
    ]
    assert winner.count("architecture.dropout") == 1


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("architecture.dropout=interval(0,1.5)", "architecture.dropout: should be less than 1"),
        ("optimizer.lr=tag(log,interval(0,1))", "lie above 0"),
        ("optimizer.lrr=interval(0.1,1)", "Did you mean 'optimizer.lr'?"),
        ("search.shrnk=0.5", "Did you mean 'search.shrink'?"),
    ],
)
def test_a_bad_search_is_refused_before_any_trial(repro, tiny, override, message):
    repro("search", *tiny, override, fails=message)
    assert not Path("outputs").exists()


def test_quick_failures_among_long_jobs_stop_nothing():
    queue = JobQueue(Path("queue"), workers=8)
    for index in (1, 3, 5):
        queue.report(index, Outcome("failed", "id", "out of memory"))
    assert not queue.should_fail_fast()


def test_a_run_waits_for_the_job_that_trains_its_first_phase(repro, tiny):
    assert (
        "Taking the first phase"
        in repro("train", "-m", *tiny, "protocol=glob([continue,hold*])").out
    )


def test_a_forced_sweep_trains_again_and_does_not_advise_forcing_twice(repro, tiny, failing):
    repro("train", "-m", *tiny, "seed=0,1")
    failing.add(1)
    out = repro("train", "-m", *tiny, "seed=0,1", "force=true", status=1).out
    assert "1 completed, 1 failed" in out and "without force=true" in out
