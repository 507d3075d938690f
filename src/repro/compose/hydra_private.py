"""Every use of Hydra's and OmegaConf's private API. Check it when their versions are raised."""

import functools
from typing import Any

import yaml
from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Override
from hydra.types import HydraContext
from omegaconf import DictConfig
from omegaconf._utils import get_yaml_loader


def apply_overrides(overrides: list[Override], config: DictConfig) -> None:
    """Change, add and delete values of a merged config in place, as Hydra's last step does.

    The public `compose` would first read and merge all the files again.
    """
    ConfigLoaderImpl._apply_overrides_to_config(overrides, config)


def launcher_context(config: DictConfig) -> HydraContext:
    """Build the context that a launcher plugin needs. Only `hydra.main` does so publicly."""
    return HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))


@functools.cache
def fast_yaml_loader() -> Any:
    """Return OmegaConf's YAML loader with libyaml's parser in place of the one in pure Python.

    Unlike PyYAML's own loaders, it reads 1e-3 as a number and refuses duplicate keys.
    """
    return type("FastLoader", (yaml.CSafeLoader, get_yaml_loader()), {})
