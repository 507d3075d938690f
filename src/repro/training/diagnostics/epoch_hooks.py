"""The probes that watch one run train. They get copies, so they cannot change it."""

import copy
import logging
from typing import Any

import torch

from repro.config.run import RunConfig
from repro.errors import describe
from repro.nn.network import Network
from repro.probes.probe import Data, Part, Watcher
from repro.runs.folder import RunFolder
from repro.runs.identity import target_id
from repro.runs.measurement import Measurement
from repro.training import randomness
from repro.training.build import build_probe
from repro.training.preparation import TrainingData

log = logging.getLogger(__name__)


class EpochHooks:
    def __init__(self, config: RunConfig, setup: TrainingData, names: list[str]) -> None:
        """Those of `names` that are not watchers are left out."""
        self.config, self.setup = config, setup
        self.watchers: dict[str, tuple[str, Watcher]] = {}  # by id
        for name in names:
            if isinstance(probe := build_probe(config, name), Watcher):
                self.watchers[target_id(f"probes.{name}", config.probes[name])] = name, probe
        self.state: dict[str, Any] = {key: {"seen": [], "memory": {}} for key in self.watchers}
        self.failures: dict[str, Exception] = {}  # by name

    @property
    def satisfied(self) -> bool:
        return not any(map(self._wants_more, self.state))

    def _wants_more(self, key: str) -> bool:
        epochs = self.watchers[key][1].epochs
        return epochs is None or len(self.state[key]["seen"]) <= epochs

    @torch.no_grad()
    def observe(self, network: Network, epoch: int) -> None:
        for key in list(filter(self._wants_more, self.state)):
            (name, watcher), state = self.watchers[key], self.state[key]
            try:
                with randomness.fork_rng(self.setup.device, self.config.seed, "probe", key, epoch):
                    twin = copy.deepcopy(network).eval()
                    seen = watcher.observe(twin, probe_data(self.setup), state["memory"])
                state["seen"].append({"epoch": epoch} | {k: float(v) for k, v in seen.items()})
            except Exception as error:  # it must not cost the run
                log.debug("A probe failed", exc_info=True)
                log.warning("probes.%s failed, and is left out: %s", name, describe(error))
                self.failures[name] = error
                del self.state[key]
            if key in self.state and not self._wants_more(key):
                state["memory"].clear()

    def state_dict(self) -> dict[str, Any]:
        return self.state

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """A watcher that missed the start is dropped."""
        self.state = {key: state[key] for key in self.watchers if key in state}

    def write(self, folder: RunFolder, replay: str | None = None) -> None:
        for key, state in self.state.items():
            name, watcher = self.watchers[key]
            columns = {column: None for seen in state["seen"] for column in seen}
            series = {column: [seen.get(column) for seen in state["seen"]] for column in columns}
            values = series | watcher.summarise(series)
            settings = self.config.probes[name].dump()
            Measurement(name, settings, values, replay).write(folder.probe(key))


def probe_data(setup: TrainingData) -> Data:
    """Unless the order is the publisher's, the first examples might all be of one class."""
    parts = setup.train, setup.valid
    orders = [part if setup.ordered else randomness.shuffled(part, 0, "probes") for part in parts]
    return Data(*(Part(setup.examples, order) for order in orders))
