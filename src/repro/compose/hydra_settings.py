"""Works out what a command asks of Hydra itself: a launcher, its settings, and a sweep."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from omegaconf import OmegaConf

from repro.compose.composer import Composer
from repro.compose.hydra_errors import as_user_errors
from repro.compose.hydra_private import apply_overrides
from repro.compose.hydra_section import (
    LAUNCHER,
    HydraSection,
    is_for_sweep,
    typed_params,
    unused_warnings,
)
from repro.compose.overrides import is_for_hydra, key_of, parse


class HydraSettings:
    """Combines the `hydra` sections of the chosen files with the overrides typed for Hydra."""

    def __init__(self, composer: Composer) -> None:
        self.composer = composer
        self._sections: dict[tuple[str, ...], HydraSection] = {}  # by the options chosen

    def section(self, overrides: Sequence[str]) -> HydraSection:
        """Read what one job's files have under `hydra`, and add any typed sweeper params."""
        composer, typed = self.composer, typed_params(overrides)
        if not composer.files_name_hydra:
            return HydraSection(params=typed)
        for_run = [override for override in overrides if not is_for_hydra(override)]
        choices = tuple(composer.choices([*map(composer.canonical, for_run)]))
        if choices not in self._sections:
            with composer.explaining(overrides):
                config = composer.compose(composer.name, choices)
                launcher = config.hydra.runtime.choices[LAUNCHER]
                default = composer.compose(None, [f"{LAUNCHER}={launcher}"])
                with as_user_errors(overrides, dict):
                    # The launcher's settings may refer to other keys, such as ${name}.
                    if "${" in str(config.hydra.launcher).replace("${hydra.", ""):
                        values = [composer.canonical(o) for o in for_run if o not in choices]
                        apply_overrides([*map(parse, values)], config)
                    self._sections[choices] = HydraSection.read(config, default)
        return replace(self._sections[choices], params=self._sections[choices].params + typed)

    def as_written(self, overrides: Sequence[str]) -> Any:
        """Return the whole `hydra` section, with its interpolations as they are written."""
        kept = [self.composer.canonical(o) for o in overrides if not is_for_sweep(o)]
        with self.composer.explaining(overrides):
            config = self.composer.compose(self.composer.name, kept)
        return OmegaConf.to_container(config.hydra, enum_to_str=True)

    def launch_mode(self, overrides: Sequence[str]) -> Literal["single", "launcher", "sweep"]:
        """Say what `repro train` does without -m: one run here, one by a launcher, or a sweep.

        Choosing a launcher implies -m. Hydra itself would ignore the launcher.
        """
        if any(map(is_for_hydra, overrides)):
            return "sweep"
        section = self.section([o for o in overrides if not parse(o).is_sweep_override()])
        if section.mode == "MULTIRUN":
            return "sweep"
        if section.params:
            self.composer.warn(
                ["hydra.sweeper.params is not used for a single run. Add -m to sweep."]
            )
        return "launcher" if self.launcher_overrides(overrides, [section]) else "single"

    def launcher_overrides(
        self, overrides: Sequence[str], sections: Sequence[HydraSection]
    ) -> list[str]:
        """Return the overrides for Hydra: those that the jobs' files amount to, then those typed.

        A launcher that is typed replaces another one in the files, along with its settings.
        """
        self.composer.warn(unused_warnings(overrides, sections))
        typed = [o for o in overrides if is_for_hydra(o) and not is_for_sweep(o)]
        chosen = [o.lstrip("+") for o in typed if key_of(o) == LAUNCHER][-1:]
        launchers = list(dict.fromkeys(section.launcher for section in sections))
        if chosen:
            launchers = [launcher for launcher in launchers if chosen[0] in launcher]
        first = next(filter(None, launchers), ())
        if len(launchers) > 1:
            settings = " ".join(override.lstrip("+") for override in first)
            self.composer.warn(
                [f"The jobs' files differ in their launcher. All jobs take {settings}."]
            )
        return [*first, *typed]
