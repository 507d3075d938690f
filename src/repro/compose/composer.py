"""Composes configs from the YAML files and the user's overrides, with Hydra."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from repro.compose.hydra_errors import as_user_errors, to_dict
from repro.compose.hydra_private import apply_overrides, fast_yaml_loader
from repro.compose.overrides import is_for_hydra, key_of, parse, quoted
from repro.compose.paths import CONF
from repro.compose.user_folder import make_importable, plain_copy
from repro.config.run import RunConfig
from repro.errors import UserError, suggest
from repro.runs.identity import digest
from repro.studies.spec import Study, Suite

# Merged configs, by search path, file and chosen options. An entry cannot go stale, because the
# user's config folder is copied to a path that holds a hash of its content.
_merged: dict[tuple[str, ...], tuple[dict[str, str], dict[str, Any]]] = {}


class Composer:
    """Composes the shipped conf/ folder and, if there is one, the user's config folder."""

    def __init__(self, config_dir: Path | None = None, base: dict[str, Any] | None = None) -> None:
        """If `base`, the config of an earlier run, is given, it replaces conf/config.yaml."""
        self.config_dir = config_dir
        self.folders, self.search_path = [CONF], []
        if config_dir is not None:
            self.folders.append(plain_copy(config_dir))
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
        return sorted(
            names, key=lambda name: [int(s) if s.isdigit() else s for s in re.split(r"(\d+)", name)]
        )

    def config(self, overrides: Sequence[str]) -> RunConfig:
        """Compose and validate the config of one run. Overrides for Hydra itself are ignored."""
        overrides = [override for override in overrides if not is_for_hydra(override)]
        presets, values = self._values(self.name, [*map(self._canonical, overrides)])
        if self.base:
            presets = self.base["origin"].get("presets", {})
            overrides = self.base["origin"].get("overrides", []) + overrides
        architecture = values.get("architecture")
        name = architecture.get("activation") if isinstance(architecture, dict) else None
        if isinstance(name, str):
            activation = self.option("activation", name, "architecture.activation")
            values["architecture"]["activation"] = activation
            presets = presets | {"architecture.activation": name}
        return RunConfig.parse(values | {"origin": {"presets": presets, "overrides": overrides}})

    def group(self, group: str, overrides: Sequence[str]) -> dict[str, Any]:
        """Compose a group that is not part of a run. Unless one is chosen, it takes `default`."""
        chosen = [
            override.partition("=")[2] for override in overrides if key_of(override) == group
        ] or ["default"]
        values = [override for override in overrides if key_of(override) != group]
        return dict(self._values(f"{group}/{chosen[-1]}", values)[1][group])

    def study(self, name: str) -> Study | Suite:
        values = self.option("study", name, "study")
        return (Suite if "studies" in values else Study).parse(values, f"study {name}")

    def studies(self) -> dict[str, Study]:
        """Load every study. Those that belong to a suite come first, in the suite's order."""
        found = {name: self.study(name) for name in self.options("study")}
        order = [name for s in found.values() if isinstance(s, Suite) for name in s.studies]
        return {n: s for n in [*order, *found] if isinstance(s := found.get(n), Study)}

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
        with as_user_errors(
            overrides, lambda: OmegaConf.to_container(self.compose(name, self._choices(overrides)))
        ):
            return compose(name, [*self.search_path, *overrides], return_hydra_config=True)

    def _values(self, name: str, overrides: Sequence[str]) -> tuple[dict[str, str], dict[str, Any]]:
        """Return the option chosen in each group, and the config with interpolations resolved.

        Reading and merging the files is slow, and most jobs of a sweep choose the same options, so
        the merged config is cached.
        """
        choices = self._choices(overrides)
        if (key := (*self.search_path, name, *choices)) not in _merged:
            merged = self.compose(name, choices)
            chosen = merged.hydra.runtime.choices.items()
            presets = {str(g): str(o) for g, o in chosen if o and not g.startswith("hydra")}
            own: Any = OmegaConf.to_container(merged)
            del own["hydra"]
            _merged[key] = presets, own
        presets, own = _merged[key]
        config = OmegaConf.create(own, flags={"struct": True})
        assert isinstance(config, DictConfig)
        with as_user_errors(overrides, lambda: own | dict.fromkeys(("experiment", "budget"))):
            parsed = [parse(override) for override in overrides if override not in choices]
            apply_overrides(parsed, config)
        return presets, to_dict(config)

    def _choices(self, overrides: Sequence[str]) -> list[str]:
        """Return the overrides that choose an option of a group."""
        for override in overrides:
            if parse(override).is_sweep_override():
                raise UserError(f"{override}: gives several values. Add -m to sweep.")
        return [override for override in overrides if self._is_group(override)]

    def _is_group(self, override: str) -> bool:
        group = key_of(override).partition("@")[0]
        is_folder = group.startswith("hydra/") or any((f / group).is_dir() for f in self.folders)
        return is_folder and not isinstance(parse(override).value(), dict)

    def _canonical(self, override: str) -> str:
        """Accept common variants of an override, such as `activation=` or a needless `+`."""
        key = key_of(override)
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
        merged = OmegaConf.merge(defaults, {k: v for k, v in base.items() if k != "origin"})
        assert isinstance(merged, DictConfig)
        merged.name = merged.wandb.group = merged.wandb.job_type = (
            None  # they named the earlier run
        )
        return merged


def _load(path: Path) -> dict[str, Any]:
    """Read a YAML file as OmegaConf does. Its slow nodes are built only if the file needs them."""
    if not re.search(rb"\$\{|\?\?\?", path.read_bytes()):  # no interpolation or missing value
        with path.open(encoding="utf-8") as file:
            if isinstance(values := yaml.load(file, fast_yaml_loader()), dict):
                return values
    return to_dict(OmegaConf.load(path))
