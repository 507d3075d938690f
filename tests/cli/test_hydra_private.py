"""The private parts of Hydra that we use still do what its public API does."""

import re

from helpers import ROOT
from omegaconf import OmegaConf

from repro.compose.composer import Composer
from repro.compose.hydra_private import apply_overrides, launcher_context
from repro.compose.overrides import parse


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


def test_no_other_module_imports_a_private_part_of_hydra():
    private = re.compile(r"(from|import) (hydra|omegaconf)[\w.]*(\._| import _)")
    users = [p.name for p in (ROOT / "src").rglob("*.py") if private.search(p.read_text("utf-8"))]
    assert users == ["hydra_private.py"]
