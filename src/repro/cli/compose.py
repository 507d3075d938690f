"""Composing configs with Hydra, and turning its complaints into short messages."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from repro.cli.overrides import is_for_hydra, key_of, parse, protect, quoted
from repro.cli.paths import CONF
from repro.errors import UserError, suggest
from repro.runs.config import RunConfig
from repro.runs.schema import flatten
from repro.studies.spec import Study


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    parser.add_argument(
        "--config-dir", type=Path, metavar="FOLDER", help="your own options, laid out like conf/"
    )


class Composer:
    def __init__(self, config_dir: Path | None = None, base: dict[str, Any] | None = None) -> None:
        """`base`, the config of an earlier run, takes the place of conf/config.yaml."""
        self.folders, self.search_path = [CONF], []
        if config_dir is not None:
            if not config_dir.is_dir():
                raise UserError(f"--config-dir: {config_dir} is not a folder.")
            self.folders.append(config_dir.resolve())
            self.search_path = [f"hydra.searchpath=[{quoted(f'file://{self.folders[1]}')}]"]
        # A `_target_` of the user's own may lie beside them or beside their YAML.
        sys.path += [p for p in map(str, [Path.cwd(), *self.folders[1:]]) if p not in sys.path]
        self.base = base
        GlobalHydra.instance().clear()
        initialize_config_dir(str(CONF), job_name="repro", version_base="1.3")
        if base is not None:
            ConfigStore.instance().store("earlier_run", self._over_defaults(base))

    def options(self, group: str) -> list[str]:
        names = {path.stem for folder in self.folders for path in (folder / group).glob("*.yaml")}
        return sorted(
            names, key=lambda name: [int(s) if s.isdigit() else s for s in re.split(r"(\d+)", name)]
        )

    def config(self, words: Sequence[str]) -> RunConfig:
        words = [word for word in words if not is_for_hydra(word)]
        composed = self.compose(
            "earlier_run" if self.base else "config", [self._usual(w) for w in words]
        )
        choices = composed.hydra.runtime.choices
        presets = {str(g): str(o) for g, o in choices.items() if o and not g.startswith("hydra")}
        values = self._resolved(composed)
        if self.base:
            presets = self.base["origin"].get("presets", {})
            words = self.base["origin"].get("overrides", []) + words
        architecture = values.get("architecture")
        if isinstance(architecture, dict) and isinstance(
            name := architecture.get("activation"), str
        ):
            architecture["activation"] = self.option("activation", name, "architecture.activation")
            presets = presets | {"architecture.activation": name}
        return RunConfig.parse(values | {"origin": {"presets": presets, "overrides": words}})

    def group(self, group: str, words: Sequence[str]) -> dict[str, Any]:
        """A group that is no part of a run: its option `default`, with the overrides for it."""
        chosen = [word.partition("=")[2] for word in words if key_of(word) == group] or ["default"]
        values = [word for word in words if key_of(word) != group]
        return dict(self._resolved(self.compose(f"{group}/{chosen[-1]}", values))[group])

    def study(self, name: str) -> Study:
        return Study.parse(self.option("study", name, "study"), f"study {name}")

    def studies(self) -> dict[str, Study]:
        return {name: self.study(name) for name in self.options("study")}

    def option(self, group: str, name: str, key: str) -> dict[str, Any]:
        """One file of a group, by itself."""
        paths = [
            path for folder in self.folders if (path := folder / group / f"{name}.yaml").is_file()
        ]
        if not paths:
            raise UserError(
                f"{key}: there is no option '{name}'. {suggest(name, self.options(group))}"
            )
        try:
            return self._resolved(OmegaConf.load(paths[0]))
        except (yaml.YAMLError, UnicodeError) as error:
            raise UserError(f"{paths[0]}: is not UTF-8 YAML. {error}") from error

    def compose(self, name: str | None, words: Sequence[str]) -> DictConfig:
        try:
            return compose(
                name, [*self.search_path, *map(protect, words)], return_hydra_config=True
            )
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            for word in words:
                if parse(word).is_sweep_override():
                    raise UserError(f"{word}: gives several values. Add -m to sweep.") from error
            raise UserError(self._explain(error, name, words)) from error

    def _usual(self, word: str) -> str:
        """Take the spellings that habit suggests."""
        key = key_of(word)
        if key == "study":
            raise UserError(f"{word}: run a study with `repro study {word.partition('=')[2]}`.")
        if key == "activation":
            return f"architecture.{word.lstrip('+')}"
        if "=" in word and (CONF / key).is_dir():
            if self.base:
                raise UserError(f"{word}: with --from, change single values, not whole groups.")
            return word.lstrip("+")
        return word

    def _explain(self, error: Exception, name: str | None, words: Sequence[str]) -> str:
        message = str(error).split("Config search path")[0].strip()
        if isinstance(error, MissingConfigException) and error.missing_cfg_file:
            group, _, option = error.missing_cfg_file.rpartition("/")
            return f"{group}: there is no option '{option}'. {suggest(option, error.options or [])}"
        if unknown := re.match(r"Could not override '([^']+)'", message):
            key = unknown[1]
            groups = [
                word for word in words if "/" in key_of(word) or (CONF / key_of(word)).is_dir()
            ]
            tree = OmegaConf.to_container(
                compose(name, [*self.search_path, *groups], key.startswith("hydra"))
            )
            paths = [leaf.split(".") for leaf in flatten(tree)]
            known = {".".join(path[: n + 1]) for path in paths for n in range(len(path))} | {
                "experiment",
                "budget",
            }
            same_end = sorted(k for k in known if k.endswith(f".{key}"))
            section = key.rpartition(".")[0]
            near = {k for k in known if k.rpartition(".")[0] == section} or known
            hint = f"Did you mean '{same_end[0]}'?" if same_end else suggest(key, near)
            if f"{section}._target_" in known:
                hint += f" A further argument of its _target_ is added with +{key}=VALUE."
            return f"{key}: there is no such key. {hint}"
        cause = str(error.__cause__ or error.__context__ or "").split("\n")[0]
        return f"{message} ({cause})" if cause and cause not in message else message

    @staticmethod
    def _resolved(composed: Any) -> dict[str, Any]:
        if not isinstance(composed, DictConfig):
            raise UserError("A config file must hold keys and values, not a list.")
        try:
            own = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
            values: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
        except MissingMandatoryValue as error:
            raise UserError(
                f"{error.full_key}: has no value. Give it as {error.full_key}=VALUE."
            ) from error
        except OmegaConfBaseException as error:
            raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
        return dict(values)

    @staticmethod
    def _over_defaults(base: dict[str, Any]) -> DictConfig:
        """A stored config leaves nulls out. They come back, so that they can be overridden."""
        defaults: Any = OmegaConf.load(CONF / "config.yaml")
        del defaults["defaults"], defaults["architecture"]["activation"]
        merged = OmegaConf.merge(defaults, {k: v for k, v in base.items() if k != "origin"})
        assert isinstance(merged, DictConfig)
        return merged
