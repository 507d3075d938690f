"""Composing configs with Hydra."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from repro.compose.hydra_errors import explained, resolved
from repro.compose.overrides import is_for_hydra, key_of, parse, quoted
from repro.compose.paths import CONF
from repro.compose.user_folder import make_importable, plain_copy
from repro.config.run import RunConfig
from repro.errors import UserError, suggest
from repro.runs.identity import digest
from repro.studies.spec import Study, Suite

# By search path, file and chosen options. The user's folder is copied under a hash of its content.
_merged: dict[tuple[str, ...], tuple[dict[str, str], dict[str, Any]]] = {}


class Composer:
    def __init__(self, config_dir: Path | None = None, base: dict[str, Any] | None = None) -> None:
        """`base`, the config of an earlier run, takes the place of conf/config.yaml."""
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
        names = {path.stem for folder in self.folders for path in (folder / group).glob("*.yaml")}
        return sorted(
            names, key=lambda name: [int(s) if s.isdigit() else s for s in re.split(r"(\d+)", name)]
        )

    def config(self, words: Sequence[str]) -> RunConfig:
        words = [word for word in words if not is_for_hydra(word)]
        presets, values = self._values(self.name, [*map(self._usual, words)])
        if self.base:
            presets = self.base["origin"].get("presets", {})
            words = self.base["origin"].get("overrides", []) + words
        architecture = values.get("architecture")
        name = architecture.get("activation") if isinstance(architecture, dict) else None
        if isinstance(name, str):
            activation = self.option("activation", name, "architecture.activation")
            values["architecture"]["activation"] = activation
            presets = presets | {"architecture.activation": name}
        return RunConfig.parse(values | {"origin": {"presets": presets, "overrides": words}})

    def group(self, group: str, words: Sequence[str]) -> dict[str, Any]:
        """A group that is no part of a run: its option `default`, with the overrides for it."""
        chosen = [word.partition("=")[2] for word in words if key_of(word) == group] or ["default"]
        values = [word for word in words if key_of(word) != group]
        return dict(self._values(f"{group}/{chosen[-1]}", values)[1][group])

    def study(self, name: str) -> Study | Suite:
        values = self.option("study", name, "study")
        return (Suite if "studies" in values else Study).parse(values, f"study {name}")

    def studies(self) -> dict[str, Study]:
        """All of them: first as the suites order them."""
        found = {name: self.study(name) for name in self.options("study")}
        order = [name for s in found.values() if isinstance(s, Suite) for name in s.studies]
        return {n: s for n in [*order, *found] if isinstance(s := found.get(n), Study)}

    def option(self, group: str, name: str, key: str) -> dict[str, Any]:
        """One file of a group, by itself."""
        paths = [
            path for folder in self.folders if (path := folder / group / f"{name}.yaml").is_file()
        ]
        if not paths:
            raise UserError(
                f"{key}: there is no option '{name}'. {suggest(name, self.options(group))}"
            )
        with explained([name], dict):
            return resolved(OmegaConf.load(paths[0]))

    def compose(self, name: str | None, words: Sequence[str]) -> DictConfig:
        """With Hydra's own section."""
        with explained(
            words, lambda: OmegaConf.to_container(self.compose(name, self._choices(words)))
        ):
            return compose(name, [*self.search_path, *words], return_hydra_config=True)

    def _values(self, name: str, words: Sequence[str]) -> tuple[dict[str, str], dict[str, Any]]:
        """The option chosen in each group, and the resolved config.

        Hydra takes 0.2 s to read and merge the files, and most jobs of a sweep choose the same.
        """
        choices = self._choices(words)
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
        with explained(words, lambda: own | dict.fromkeys(("experiment", "budget"))):
            overrides = [parse(word) for word in words if word not in choices]
            ConfigLoaderImpl._apply_overrides_to_config(overrides, config)
        return presets, resolved(config)

    def _choices(self, words: Sequence[str]) -> list[str]:
        """The words that choose an option of a group."""
        for word in words:
            if parse(word).is_sweep_override():
                raise UserError(f"{word}: gives several values. Add -m to sweep.")
        return [word for word in words if self._is_group(word)]

    def _is_group(self, word: str) -> bool:
        group = key_of(word).partition("@")[0]
        is_folder = group.startswith("hydra/") or any((f / group).is_dir() for f in self.folders)
        return is_folder and not isinstance(parse(word).value(), dict)

    def _usual(self, word: str) -> str:
        """Take the spellings that habit suggests."""
        key = key_of(word)
        if key == "study":
            raise UserError(f"{word}: run a study with `repro study {word.partition('=')[2]}`.")
        if key.split(".")[0] == "origin":
            raise UserError(f"{key}: `origin` is filled in by the program. Leave it out.")
        if key == "activation":
            return f"architecture.{word.lstrip('+')}"
        if "=" in word and (CONF / key).is_dir() and self._is_group(word):
            if self.base and key != "probes":
                raise UserError(f"{word}: with --from, change single values, not whole groups.")
            return word.lstrip("+")
        return word

    @staticmethod
    def _over_defaults(base: dict[str, Any]) -> DictConfig:
        """A stored config leaves nulls out. They come back, so that they can be overridden."""
        defaults: Any = OmegaConf.load(CONF / "config.yaml")
        defaults["defaults"] = ["_self_", {"probes": []}]
        del defaults["architecture"]["activation"]
        merged = OmegaConf.merge(defaults, {k: v for k, v in base.items() if k != "origin"})
        assert isinstance(merged, DictConfig)
        merged.name = merged.wandb.group = merged.wandb.job_type = None  # they were that run's
        return merged
