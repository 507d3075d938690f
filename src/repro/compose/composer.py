"""Composes configs from the YAML files and the user's overrides, with Hydra."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from repro.compose import dependent_defaults, ignored, slips
from repro.compose.hydra_errors import as_user_errors, to_dict
from repro.compose.hydra_private import apply_overrides, fast_yaml_loader
from repro.compose.overrides import is_for_hydra, key_of, parse, quoted
from repro.compose.user_folder import UserFolder, make_importable
from repro.config import shipped
from repro.config.paths import CONF, in_natural_order
from repro.config.run import RunConfig
from repro.errors import UserError, suggest
from repro.runs.identity import digest

log = logging.getLogger(__name__)

HYDRA_GROUPS = (
    "help",
    "hydra_help",
    "job_logging",
    "hydra_logging",
    "launcher",
    "sweeper",
    "output",
    "env",
)

# Merged configs, by search path, file and chosen options. An entry cannot go stale, because the
# user's config folder is copied to a path that holds a hash of its content.
_merged: dict[tuple[str, ...], tuple[dict[str, str], dict[str, Any]]] = {}


class Composer:
    """Composes the shipped conf/ folder and, if there is one, the user's config folder."""

    def __init__(self, config_dir: Path | None = None, base: dict[str, Any] | None = None) -> None:
        """If `base`, the config of an earlier run, is given, it replaces conf/config.yaml."""
        self.config_dir = config_dir
        self.folders, self.search_path = [CONF], []
        self.user_folder = UserFolder(config_dir) if config_dir is not None else None
        files = self.user_folder.files.items() if self.user_folder else []
        # No shipped file does, and only such a file can change Hydra's own settings.
        self.files_name_hydra = any("hydra" in name + file.text for name, file in files)
        self._warned: set[str] = set()
        if self.user_folder:
            self.folders.append(self.user_folder.copy)
            self.search_path = [f"hydra.searchpath=[{quoted(f'file://{self.folders[1]}')}]"]
        make_importable(config_dir)
        self.base, self.name = base, f"run_{digest(base)}" if base else "config"
        GlobalHydra.instance().clear()
        initialize_config_dir(str(CONF), job_name="repro", version_base="1.3")
        if base is not None:
            ConfigStore.instance().store(self.name, self._over_defaults(base))

    def options(self, group: str) -> list[str]:
        """List a group's options in natural order, so that table2 comes before table10."""
        names = {path.stem for folder in self.folders for path in (folder / group).glob("*.yaml")}
        return in_natural_order(names)

    def config(self, overrides: Sequence[str], import_targets: bool = True) -> RunConfig:
        """Compose and validate the config of one run, and warn of settings that have no effect.

        Overrides for Hydra itself are left to `HydraSettings`. Without `import_targets`, no
        code that the config names is run, and the warnings that need it are left out.
        """
        overrides = [override for override in overrides if not is_for_hydra(override)]
        with self.explaining(overrides):
            values = dependent_defaults.complete(self._run_values(overrides), import_targets)
            config = RunConfig.parse(values)
            # A shipped recipe may hold a key that another choice makes idle, which is no mistake.
            files = self.user_folder.files_used(overrides) if self.user_folder else []
            keys = {key_of(o).removeprefix("architecture.") for o in overrides}
            keys.update(key for file in files for key in re.findall(r"(\w+):", file.text))
            self.warn(ignored.unused_architecture_keys(config.architecture, keys))
        self.warn(slips.with_place(m, files) for m in ignored.unknown_empty_keys(config, values))
        if import_targets:
            self.warn(ignored.repeated_dropout(config.architecture))
            self.warn(slips.with_place(m, files) for m in ignored.null_arguments(values))
        return config

    def warn(self, messages: Iterable[str]) -> None:
        """Log each warning once, however many jobs it applies to."""
        for message in messages:
            if message not in self._warned:
                self._warned.add(message)
                log.warning("%s", message)

    @contextmanager
    def locating(self, config: RunConfig) -> Iterator[None]:
        """Add the user's file and line to an error that arises as the config's parts are built."""
        try:
            yield
        except UserError as error:
            if self.user_folder and not self.base:  # a stored config is not read from those files
                overrides = config.origin.overrides
                files, typed = self.user_folder.files_used(overrides), set(map(key_of, overrides))
                error.args = (slips.with_place(str(error), files, typed),)
            raise

    @contextmanager
    def explaining(self, overrides: Sequence[str]) -> Iterator[None]:
        """Trace an error back to the user's own files, if it comes from one."""
        try:
            yield
        except UserError as error:
            if not self.user_folder:
                raise
            raise UserError(slips.explain(str(error), self.user_folder, overrides)) from error

    def _run_values(self, overrides: list[str]) -> dict[str, Any]:
        presets, values = self._values(self.name, [*map(self.canonical, overrides)])
        if self.base:
            presets = self.base["origin"].get("presets", {})
            overrides = self.base["origin"].get("overrides", []) + overrides
        architecture = values.get("architecture")
        name = architecture.get("activation") if isinstance(architecture, dict) else None
        if isinstance(name, str):
            activation = self.option("activation", name, "architecture.activation")
            values["architecture"]["activation"] = activation
            presets = presets | {"architecture.activation": name}
        folder = self.config_dir and str(self.config_dir.resolve())
        origin = {"presets": presets, "overrides": overrides, "config_dir": folder}
        return values | {"origin": origin}

    def group(self, group: str, overrides: Sequence[str]) -> dict[str, Any]:
        """Compose a group that is not part of a run. Unless one is chosen, it takes `default`."""
        chosen = [
            override.partition("=")[2] for override in overrides if key_of(override) == group
        ] or ["default"]
        values = [override for override in overrides if key_of(override) != group]
        with self.explaining(overrides):
            return dict(self._values(f"{group}/{chosen[-1]}", values)[1][group])

    def option(self, group: str, name: str, key: str) -> dict[str, Any]:
        """Load one option of a group by itself. An error message names `key`."""
        paths = [
            path for folder in self.folders if (path := folder / group / f"{name}.yaml").is_file()
        ]
        if not paths:
            raise UserError(
                f"{key}: there is no option '{name}'. {suggest(name, self.options(group))}"
            )
        with as_user_errors([name], dict):
            return _load(paths[0])

    def compose(self, name: str | None, overrides: Sequence[str]) -> DictConfig:
        """Compose with Hydra, and keep its own `hydra` section."""

        def known_keys() -> Any:
            choices = self.choices(overrides)  # if there is nothing else, a choice is at fault
            fewer = choices if len(choices) < len(overrides) else []
            return OmegaConf.to_container(self.compose(name, fewer))

        with as_user_errors(overrides, known_keys):
            return compose(name, [*self.search_path, *overrides], return_hydra_config=True)

    def _values(self, name: str, overrides: Sequence[str]) -> tuple[dict[str, str], dict[str, Any]]:
        """Return the option chosen in each group, and the config with interpolations resolved.

        Reading and merging the files is slow, and most jobs of a sweep choose the same options, so
        the merged config is cached.
        """
        choices = self.choices(overrides)
        if (key := (*self.search_path, name, *choices)) not in _merged:
            # Composing Hydra's own groups would take a quarter of the time.
            unused = [] if self.files_name_hydra else [f"~hydra/{group}" for group in HYDRA_GROUPS]
            merged = self.compose(name, [*choices, *unused])
            chosen = merged.hydra.runtime.choices.items()
            presets = {str(g): str(o) for g, o in chosen if o and not g.startswith("hydra")}
            own: Any = OmegaConf.to_container(merged)
            del own["hydra"]
            _merged[key] = presets, own
        presets, own = dependent_defaults.with_source_run(*_merged[key], overrides)
        config = OmegaConf.create(own, flags={"struct": True})
        assert isinstance(config, DictConfig)
        with as_user_errors(overrides, lambda: own | dict.fromkeys(("experiment", "budget"))):
            parsed = [parse(override) for override in overrides if override not in choices]
            apply_overrides(parsed, config)
        return presets, to_dict(config)

    def choices(self, overrides: Sequence[str]) -> list[str]:
        """Return the overrides that choose an option of a group."""
        for override in overrides:
            if parse(override).is_sweep_override():
                raise UserError(f"{override}: gives several values. Add -m to sweep.")
        return [override for override in overrides if self._is_group(override)]

    def _is_group(self, override: str) -> bool:
        group = key_of(override).partition("@")[0]
        is_folder = group.startswith("hydra/") or any((f / group).is_dir() for f in self.folders)
        return is_folder and not isinstance(parse(override).value(), dict)

    def canonical(self, override: str) -> str:
        """Accept common variants of an override, such as `activation=` or a needless `+`."""
        key = key_of(override := dependent_defaults.as_model(override))
        if key == "study":
            raise UserError(
                f"{override}: run a study with `repro study {override.partition('=')[2]}`."
            )
        if key.split(".")[0] == "origin":
            raise UserError(f"{key}: `origin` is filled in by the program. Leave it out.")
        if key == "activation":
            return f"architecture.{override.lstrip('+')}"
        if "=" in override and (CONF / key).is_dir() and self._is_group(override):
            if self.base and key != "probes":
                raise UserError(f"{override}: with --from, change single values, not whole groups.")
            return override.lstrip("+")
        return override

    @staticmethod
    def _over_defaults(base: dict[str, Any]) -> DictConfig:
        """Merge a stored config over the defaults, so that its null keys can be overridden."""
        defaults: Any = OmegaConf.load(CONF / "config.yaml")
        defaults["defaults"] = ["_self_", {"probes": []}]
        del defaults["architecture"]["activation"]
        nulls = {
            group: _nulls(shipped.read(f"{group}/{option}"))
            for group, option in base["origin"].get("presets", {}).items()
            if group in base and option in shipped.options(group)
        }
        merged = OmegaConf.merge(defaults, nulls, {k: v for k, v in base.items() if k != "origin"})
        assert isinstance(merged, DictConfig)
        merged.name = merged.wandb.group = merged.wandb.job_type = (
            None  # they named the earlier run
        )
        return merged


def _nulls(values: dict[str, Any]) -> dict[str, Any]:
    """Keep only the null keys, at any depth."""
    nested = {key: _nulls(value) for key, value in values.items() if isinstance(value, dict)}
    nulls = {key: None for key, value in values.items() if value is None}
    return nulls | {key: inner for key, inner in nested.items() if inner}


def _load(path: Path) -> dict[str, Any]:
    """Read a YAML file as OmegaConf does. Its slow nodes are built only if the file needs them."""
    if not re.search(rb"\$\{|\?\?\?", path.read_bytes()):  # no interpolation or missing value
        with path.open(encoding="utf-8") as file:
            if isinstance(values := yaml.load(file, fast_yaml_loader()), dict):
                return values
    return to_dict(OmegaConf.load(path))
