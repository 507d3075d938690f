import math

import pytest
from scipy import stats

from repro.studies.search import (
    LR_KEY,
    Interval,
    SearchTrial,
    draw,
    edges,
    lrs_to_probe,
    narrowed,
    usable_lrs,
)

RATES = Interval(1e-5, 10, log_above=0)
SPACE = {
    LR_KEY: RATES,
    "decay": Interval(1.000001, 1.001, log_above=1),
    "p": Interval(0, 0.7),
    "k": [2, 5],
}


def test_draws_are_seeded_and_uniform_on_their_scales():
    trials = draw(SPACE, 500, seed=0, stage=1)
    assert trials[:5] == draw(SPACE, 5, seed=0, stage=1) != draw(SPACE, 5, seed=1, stage=1)
    for values, low, high in (
        ([math.log10(t[LR_KEY]) for t in trials], -5, 1),
        ([math.log10(t["decay"] - 1) for t in trials], -6, -3),
        ([t["p"] for t in trials], 0, 0.7),
    ):
        assert stats.kstest(values, stats.uniform(low, high - low).cdf).pvalue > 0.001
    assert 200 < sum(t["k"] == 2 for t in trials) < 300


def test_stage_0_keeps_the_rates_that_neither_stall_nor_diverge():
    def error(lr):
        return math.inf if lr > 1 else 0.9 if lr < 0.01 else 0.1

    kept = usable_lrs(RATES, [SearchTrial(v, error(v[LR_KEY])) for v in lrs_to_probe(RATES, 12)])
    assert 1e-3 <= kept.low <= 0.01 and 1 <= kept.high < 3


def test_a_later_stage_is_narrower_around_the_best_and_inside_the_limits():
    best = {LR_KEY: 0.01, "decay": 1.001, "p": 0.0, "k": 2}
    space = narrowed(SPACE, SPACE, best, 1 / 3)
    assert (space[LR_KEY].low, space[LR_KEY].high) == pytest.approx((1e-3, 0.1))
    assert (space["decay"].high, space["p"].low, space["k"]) == (1.001, 0, [2, 5])
    assert edges(SPACE, best) == {"decay": "upper", "p": "lower"}
