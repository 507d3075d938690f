"""Studies that say that they share a run, or a net, ask for the same recipe."""

import pytest
import results

from repro.compose.composer import Composer
from repro.compose.study_files import load_study
from repro.runs.identity import first_phase, recipe
from repro.studies.plan import saved_plans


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


def test_the_rectifier_is_its_searchs_best_trial_and_the_search_sees_no_test_data():
    search = "table1_rectifier_search"
    published = results.published()
    runs = {trial.arm: trial.run(published) for trial in saved_plans(published)[search].slots}
    assert list(runs) == list(load_study(Composer(), search).arms)
    best = min(runs, key=lambda arm: runs[arm].result["valid_error"])
    chosen = first_phase(config_of("table1_rectifier", "rectifier"))
    assert recipe(chosen) == recipe(config_of(search, best))
    assert not any(config_of(search, arm).trainer.score_test for arm in runs)
    assert all(run.result["test_error"] is None for run in runs.values())
