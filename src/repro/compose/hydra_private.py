"""Every use of Hydra's private API. Check this module when Hydra's version is raised."""

from hydra._internal.callbacks import Callbacks
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Override
from hydra.types import HydraContext
from omegaconf import DictConfig


def apply_overrides(overrides: list[Override], config: DictConfig) -> None:
    """Change, add and delete values of a merged config in place, as Hydra's last step does.

    The public `compose` would first read and merge all the files again.
    """
    ConfigLoaderImpl._apply_overrides_to_config(overrides, config)


def launcher_context(config: DictConfig) -> HydraContext:
    """Build the context that a launcher plugin needs. Only `hydra.main` does so publicly."""
    return HydraContext(GlobalHydra.instance().config_loader(), Callbacks(config))
