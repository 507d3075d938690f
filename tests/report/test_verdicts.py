import pytest
from scipy import stats

from repro.report.statistics import Estimate, tolerance
from repro.report.verdicts import judge
from repro.runs.store import Run
from repro.studies.plan import Plan
from repro.studies.spec import Study

STUDY = Study.parse(
    {
        "title": "A table",
        "seeds": 3,
        "arms": {"a": {"label": "A"}},
        "claims": [
            {
                "id": "n",
                "kind": "number",
                "text": "N",
                "arm": "a",
                "paper": 0.0094,
                "test_examples": 10_000,
            },
            {"id": "r", "kind": "rival", "text": "R", "arm": "a", "paper": 0.0105},
        ],
    }
)


def judged(outcomes, changes=()):
    """An outcome is an error in percent, or a status."""
    runs = [
        Run(None, {}, {}, "", o)
        if isinstance(o, str)
        else Run(None, {}, {"test_error": o / 100}, "", "completed")
        for o in outcomes
    ]
    plan = Plan(name="t", study=STUDY, changes=list(changes))
    return [judge(claim, plan, runs) for claim in STUDY.claims]


def test_intervals_are_students():
    values = [0.0108, 0.0118, 0.0101, 0.0112]
    ours = Estimate.of(values)
    assert ours.interval == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))
    assert ours.single_run == pytest.approx(
        stats.t.interval(0.95, 3, ours.mean, stats.tstd(values) * 1.25**0.5)
    )
    assert Estimate.of([0.5]) == Estimate(1, 0.5, None, None)
    assert round(100 * tolerance(0.0094, 10_000), 2) == 0.19


@pytest.mark.parametrize(
    ("outcomes", "number", "rival"),
    [
        ([0.95, 0.96, 0.97], "reproduced", "reproduced"),
        ([1.08, 1.09, 1.10], "reproduced", "not_reproduced"),
        ([1.04, 1.05, 1.06], "reproduced", "inconclusive"),
        ([1.11, 1.12, 1.13], "inconclusive", "not_reproduced"),
        ([1.30, 1.31, 1.32], "not_reproduced", "not_reproduced"),
        ([0.95, 0.95], "inconclusive", "inconclusive"),
        ([5.0], "inconclusive", "inconclusive"),
        ([0.95, 0.95, "diverged"], "inconclusive", "inconclusive"),
        (["failed"] * 3, "inconclusive", "inconclusive"),
        (["interrupted"], "not_run", "not_run"),
        ([], "not_run", "not_run"),
    ],
)
def test_verdicts(outcomes, number, rival):
    assert [j.verdict for j in judged(outcomes)] == [number, rival]


def test_a_changed_recipe_is_indicative_and_still_says_which_way():
    number, _ = judged([1.30, 1.31, 1.32], changes=["budget=quick"])
    assert (number.verdict, number.remarks[0][:29]) == (
        "indicative",
        "The interval lies over 1.13%,",
    )


def test_remarks_count_lost_seeds_and_flag_a_leak():
    assert "1 seed(s) diverged." in judged([0.95, "diverged"])[0].remarks
    assert "leak" in judged([0.3, 0.31, 0.32])[0].remarks[-1]
    assert "is inside the range of a single run" in judged([0.95, 1.0, 1.05])[0].remarks[-1]
    assert judged([1.0])[0].summary() == {
        "id": "n",
        "study": "t",
        "paper": 0.0094,
        "mean": 0.01,
        "interval": None,
        "n": 1,
        "verdict": "inconclusive",
    }
