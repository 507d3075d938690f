"""The paired interval of a difference in test error, from the formula to the published page."""

import json
import shutil
from pathlib import Path

import numpy as np
import publish
import pytest
import results
from helpers import ROOT, claims
from scipy import optimize, stats

from repro.report.paired import tango_interval
from repro.report.verdicts import Findings
from repro.runs.store import Store
from repro.studies.plan import saved_plans

COUNTS = [(86, 150, 1600), (229, 353, 10_000), (9, 2, 10_000), (4, 0, 50), (0, 0, 30), (12, 2, 14)]
STUDY = "study", "table1_rectifier", "budget=smoke", "dataset=mnist_sample", "architecture.width=8"
SETTINGS = "init.range=0.1", "trainer.batch_size=16"  # so that the two nets learn, and differ


@pytest.mark.parametrize(("first", "second", "pairs"), COUNTS)
def test_each_end_is_where_pearsons_test_of_that_difference_rejects(first, second, pairs):
    """The score test is Pearson's, against a fit that is found here by numerical search."""
    observed = np.array([first, second, pairs - first - second])
    for end in tango_interval(first, second, pairs):

        def shares(second_share, end=end):
            return np.array([second_share + end, second_share, 1 - 2 * second_share - end])

        fit = optimize.minimize_scalar(
            lambda share: -observed @ np.log(shares(share)),
            bounds=(max(0, -end), (1 - end) / 2),
            options={"xatol": 1e-12},
        )
        pearson = stats.chisquare(observed, pairs * shares(fit.x)).statistic
        assert pearson == pytest.approx(stats.chi2.ppf(0.95, 1), rel=1e-4)


@pytest.mark.parametrize(
    ("first", "second", "pairs"), [(0.02, 0.035, 10_000), (0.002, 0.003, 10_000), (0.1, 0.02, 160)]
)
def test_the_interval_covers_the_true_difference_95_times_in_100(first, second, pairs):
    draws = np.random.default_rng(0).multinomial(pairs, [first, second, 1 - first - second], 3000)
    low, high = np.array([tango_interval(a, b, pairs) for a, b, _ in draws.tolist()]).T
    assert np.mean((low <= first - second) & (first - second <= high)) == pytest.approx(
        0.95, abs=0.015
    )


def test_the_interval_stays_within_its_bounds_when_every_pair_disagrees():
    low, high = tango_interval(20, 0, 20)
    assert 0 < low < high == 1
    assert tango_interval(0, 20, 20) == pytest.approx((-high, -low))


def pairs_in(store):
    findings = Findings.of(saved_plans(store)["table1_rectifier"], store)
    return [pair for judged in findings.judgements for pair in judged.paired]


def test_the_report_and_the_published_results_give_the_same_pair(repro, tmp_path):
    printed = repro(*STUDY, *SETTINGS, "output_dir=mine").out
    mine, claim = Store("mine"), claims("mine")["table1_rectifier_maxout"]
    (pair,) = claim["paired_test_error"]
    predictions = [dict(np.load(mine.folder(i) / "predictions.npz")) for i in pair["runs"]]
    first, second = (arrays["predicted"] != arrays["label"] for arrays in predictions)
    counts = sum(first & ~second), sum(second & ~first), len(first)
    assert 0 < counts[0] != counts[1] > 0
    assert (pair["only_first_wrong"], pair["only_second_wrong"], pair["examples"]) == counts
    assert pair["difference"] == pytest.approx(claim["mean"])
    assert pair["interval"] == pytest.approx(tango_interval(*counts), abs=1e-8)
    assert claim["interval"] is None  # over seeds, of which there is one
    assert "paired_test_error" not in claims("mine")["table1_rectifier"]

    published = results.published(tmp_path)
    publish.publish(mine, published, ["table1_rectifier"])
    shutil.copy(ROOT / "README.md", tmp_path)
    results.write(tmp_path)
    assert not list(published.root.rglob("*.npz"))
    assert claim in json.loads((published.root / "claims.json").read_bytes())
    pages = [
        Path(name).read_text("utf-8")
        for name in ("mine/report/studies/table1_rectifier.html", "docs/results.md")
    ]
    for text in (printed, *pages):
        assert "{:.2%} to {:.2%}".format(*pair["interval"]) in text and "not that of seeds" in text


def test_runs_are_paired_only_if_their_mistakes_on_one_test_set_are_known(repro):
    repro(*STUDY, *SETTINGS)
    (pair,) = pairs_in(Store("outputs"))
    path = pair.first.run.folder / "predictions.npz"
    arrays, content = dict(np.load(path)), path.read_bytes()

    np.savez(path, **arrays | {"index": arrays["index"] + 1})
    assert pairs_in(store := Store("outputs")) == [] and not store.skipped
    np.savez(path, **arrays | {"predicted": arrays["label"]})
    assert pairs_in(store := Store("outputs")) == [] and "disagrees" in store.skipped[0]
    path.write_bytes(content[: len(content) // 2])
    assert pairs_in(store := Store("outputs")) == [] and f"{path} is damaged" in store.skipped[0]
    repro("report")
    assert claims()["table1_rectifier_maxout"]["n"] == 1
    assert not list(Path("outputs/report/tables").glob("*_paired.*"))
    path.unlink()
    assert pairs_in(store := Store("outputs")) == [] and not store.skipped
