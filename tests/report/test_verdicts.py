import pytest
from scipy import stats

from repro.report.statistics import Estimate, tolerance
from repro.report.trial_results import StudyResults, TrialResult, is_number
from repro.report.verdicts import judge
from repro.studies.plan import Plan, Trial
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


def results(study, changes=(), **arms):
    """An outcome is an error in percent, a status, or measures by name; or a list of points."""
    found = []
    for arm, seeds in arms.items():
        for seed, points in enumerate(seeds):
            for at, outcome in enumerate(points if isinstance(points, list) else [points]):
                trial = Trial(arm=arm, seed=seed, ids=[], point={"key": at})
                values = {"test_error": outcome / 100} if is_number(outcome) else outcome
                done = isinstance(values, dict)
                found.append(
                    TrialResult(trial, "completed", values) if done else TrialResult(trial, outcome)
                )
    return StudyResults(Plan(name="t", study=study, changes=list(changes)), found)


def judged(outcomes, changes=()):
    return [judge(claim, results(STUDY, changes, a=outcomes)) for claim in STUDY.claims]


def compared(claim, a, b=(), **arm):
    arms = {name: {"label": name} | arm for name in "ab"}
    claims = [{"id": "c", "text": "C", "arm": "a"} | claim]
    study = Study.parse({"title": "T", "seeds": 3, "arms": arms, "claims": claims})
    return judge(study.claims[0], results(study, a=a, b=b))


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
    assert "1 run(s) diverged." in judged([0.95, "diverged"])[0].remarks
    assert "leak" in judged([0.3, 0.31, 0.32])[0].remarks[-1]
    assert "is inside the range of a single run" in judged([0.95, 1.0, 1.05])[0].remarks[-1]
    assert judged([1.0])[0].summary() == {
        "id": "n",
        "study": "t",
        "text": "N",
        "paper": 0.0094,
        "mean": 0.01,
        "interval": None,
        "n": 1,
        "verdict": "inconclusive",
        "label": "inconclusive",
        "source": "paper",
        "quantity": "test error",
        "reference": "paper",
        "caveats": [],
    }


LESS = {"kind": "less", "other": {"arm": "b"}}


def test_two_arms_are_compared_by_welchs_interval():
    a, b = [1.0, 1.1, 1.3], [2.0, 2.1, 2.2, 2.9]
    welch = stats.ttest_ind(a, b, equal_var=False).confidence_interval()
    assert compared(LESS, a, b).ours.interval == pytest.approx((welch.low / 100, welch.high / 100))
    assert compared(LESS, a, b[:3]).verdict == "reproduced"
    assert compared(LESS, b[:3], a).verdict == "not_reproduced"
    assert (
        compared(LESS, a, a).verdict == compared(LESS, [1] * 3, [1] * 3).verdict == "inconclusive"
    )


def test_arms_that_draw_the_same_schedules_are_paired():
    a, b = [10, 20, 30], [11, 21.1, 30.9]
    assert compared(LESS, a, b).verdict == "inconclusive"
    assert compared(LESS, a, b, draw=["optimizer.lr=interval(0,1)"]).verdict == "reproduced"


@pytest.mark.parametrize(
    ("claim", "inside", "outside"),
    [
        ({"band": "share", "paper": 0.6}, [51, 69], [49, 71]),
        ({"band": "ratio", "paper": 0.3}, [21, 44], [19, 46]),
        ({"band": "equal", "other": {"arm": "b"}}, [8.1, 12.4], [7.9, 12.6]),
        ({"band": [None, 0.05]}, [-99, 4.9], [5.1]),
    ],
)
def test_bands(claim, inside, outside):
    def verdict(*values):
        return compared({"kind": "band"} | claim, values, [10] * 3).verdict

    assert {verdict(v - 0.01, v, v + 0.01) for v in inside} == {"reproduced"}
    assert {verdict(v - 0.01, v, v + 0.01) for v in outside} == {"not_reproduced"}
    assert verdict(inside[-1], inside[-1], outside[-1]) == "inconclusive"


@pytest.mark.parametrize(("paper", "band"), [(0.02, "up to 12.00%"), (0.95, "from 85.00% up")])
def test_a_band_has_no_end_that_a_share_cannot_reach(paper, band):
    found = compared({"kind": "band", "band": "share", "paper": paper}, [100 * paper] * 3)
    assert found.remarks[0] == f"The interval lies inside the band {band}."


def test_a_seeds_point_is_chosen_on_validation_data_once_all_have_ended():
    claim = {"kind": "band", "band": [0, 1]}
    points = [{"valid_error": 0.2, "test_error": 0.1}, {"valid_error": 0.1, "test_error": 0.3}]
    ours = compared(claim, [[*points, "diverged"], [*points, "running"]]).ours
    assert (ours.n, ours.mean) == (1, 0.3)
    assert compared(claim | {"share_under": 0.2}, [[*points, "diverged"]]).ours.mean == 1 / 3


def test_a_misspelt_measure_is_named():
    found = compared({"kind": "band", "band": [0, 1], "measure": "test_eror"}, [1, 2, 3])
    assert found.verdict == "not_run" and "Did you mean 'test_error'?" in found.remarks[0]
