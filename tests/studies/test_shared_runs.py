"""Studies that say that they share a run, or a net, ask for the same recipe."""

import pytest

from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.runs.identity import first_phase, recipe


def config_of(study, arm, *overrides):
    composer = Composer()
    spec = load_study(composer, study)
    return composer.config([*spec.overrides, *spec.arms[arm].overrides, *overrides])


@pytest.mark.parametrize(
    ("arm", "same_as"),
    [
        (("figure6_released", "maxout"), ("figure5", "dropout")),
        (("cifar10_small", "holdout"), ("figure5", "dropout")),
        (("table1_rectifier", "maxout"), ("table1", "maxout")),
    ],
)
def test_a_shared_run_has_one_recipe(arm, same_as):
    assert recipe(config_of(*arm)) == recipe(config_of(*same_as))


def test_the_small_nets_retraining_starts_with_its_holdout_run():
    retrained, holdout = (config_of("cifar10_small", arm) for arm in ("maxout", "holdout"))
    assert recipe(retrained) != recipe(first_phase(retrained)) == recipe(holdout)


def test_the_rectifier_is_one_of_its_searchs_trials_and_the_search_sees_no_test_data():
    search = "table1_rectifier_search"
    trials = [config_of(search, arm) for arm in load_study(Composer(), search).arms]
    chosen = first_phase(config_of("table1_rectifier", "rectifier"))
    assert recipe(chosen) in [recipe(trial) for trial in trials]
    assert not any(trial.trainer.score_test for trial in trials)
