"""The private parts of Hydra that we use still do what its public API does."""

import re
from pathlib import Path

import pytest
from helpers import ROOT
from omegaconf import OmegaConf

from repro.compose.composer import Composer
from repro.compose.hydra_private import apply_overrides, launcher_context
from repro.compose.overrides import parse
from repro.config.paths import CONF
from repro.errors import UserError


def test_applying_overrides_gives_what_composing_with_them_does():
    overrides = ["seed=3", "+optimizer.extra={a:1}", "~schedule.floor", "++wandb.tags=[x]"]
    composer = Composer()
    config, expected = composer.compose("config", []), composer.compose("config", overrides)
    apply_overrides([parse(override) for override in overrides], config)
    found, expected = (OmegaConf.to_container(c) | {"hydra": None} for c in (config, expected))
    assert found == expected and found["seed"] == 3


def test_a_launchers_context_has_the_loader_and_the_users_callbacks():
    callback = "+hydra.callbacks.log._target_=hydra.experimental.callbacks.LogJobReturnCallback"
    context = launcher_context(Composer().compose(None, [callback]))
    assert "joblib" in context.config_loader.get_group_options("hydra/launcher")
    assert [type(c).__name__ for c in context.callbacks.callbacks] == ["LogJobReturnCallback"]


@pytest.mark.parametrize("group", ["study", "activation"])
def test_a_shipped_option_is_read_as_omegaconf_reads_it(group):
    composer = Composer()
    for name in composer.options(group):
        expected = OmegaConf.to_container(OmegaConf.load(CONF / group / f"{name}.yaml"))
        assert repr(composer.option(group, name, group)) == repr(expected)


def own_option(text):
    Path("own/activation").mkdir(parents=True)
    Path("own/activation/mine.yaml").write_text(text)
    return Composer(Path("own")).option("activation", "mine", "activation")


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("a: 1e-3\nb: 2013-02-18", {"a": 0.001, "b": "2013-02-18"}),
        ("a: 2\nb: ${a}", {"a": 2, "b": 2}),
        ("", {}),
    ],
)
def test_the_users_option_follows_omegaconfs_rules(text, values):
    assert own_option(text) == values


@pytest.mark.parametrize(
    ("text", "message"),
    [("a: 1\na: 2", "duplicate key a"), ("a: ???", "a: has no value"), ("- 1", "not a list")],
)
def test_a_faulty_option_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        own_option(text)


def test_no_other_module_imports_a_private_part_of_hydra():
    private = re.compile(r"(from|import) (hydra|omegaconf)[\w.]*(\._| import _)")
    users = [p.name for p in (ROOT / "src").rglob("*.py") if private.search(p.read_text("utf-8"))]
    assert users == ["hydra_private.py"]
