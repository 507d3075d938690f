"""The epoch hook that runs watchers, which are the probes that measure a network as it trains."""

import copy
import logging
from collections import OrderedDict
from typing import Any

import torch

from repro.config.run import RunConfig
from repro.errors import describe
from repro.probes.probe import Data, Part, Watcher
from repro.runs.folder import RunFolder
from repro.runs.identity import target_id
from repro.runs.measurement import Measurement
from repro.training import randomness
from repro.training.build import build_probe
from repro.training.loop import Trainer
from repro.training.preparation import TrainingData

log = logging.getLogger(__name__)


class Watchers:
    """The watchers among the named probes, and what they have measured so far.

    Each gets a copy of the network and a random stream of its own, so it cannot change the run.
    """

    def __init__(self, config: RunConfig, names: list[str]) -> None:
        self.config = config
        self.by_id: dict[str, tuple[str, Watcher]] = {}  # each watcher with its name
        for name in names:
            if isinstance(probe := build_probe(config, name), Watcher):
                self.by_id[target_id(f"probes.{name}", config.probes[name])] = name, probe
        self.records: dict[str, Any] = {key: {"seen": [], "memory": {}} for key in self.by_id}
        self.failures: dict[str, Exception] = {}  # by name

    @property
    def finished(self) -> bool:
        """Whether every watcher has seen all the epochs that it asked for."""
        return not any(map(self._wants_more, self.records))

    def _wants_more(self, key: str) -> bool:
        epochs = self.by_id[key][1].epochs
        return epochs is None or len(self.records[key]["seen"]) <= epochs

    @torch.no_grad()
    def epoch(self, trainer: Trainer) -> None:
        """Let each watcher measure the network. Only the first phase is watched."""
        if trainer.outcomes:
            return
        data, epoch = trainer.data, trainer.state.epoch
        for key in list(filter(self._wants_more, self.records)):
            watcher, record = self.by_id[key][1], self.records[key]
            try:
                with randomness.fork_rng(data.device, self.config.seed, "probe", key, epoch):
                    network = copy.deepcopy(trainer.network).eval()
                    seen = watcher.observe(network, probe_data(data), record["memory"])
                record["seen"].append({"epoch": epoch} | {k: float(v) for k, v in seen.items()})
            except Exception as error:  # a broken probe must not end the run
                self._drop(key, error)
            if key in self.records and not self._wants_more(key):
                record["memory"].clear()

    def _drop(self, key: str, error: Exception) -> None:
        name = self.by_id[key][0]
        log.debug("A probe failed", exc_info=True)
        log.warning("probes.%s failed, and is left out: %s", name, describe(error))
        self.failures[name] = error
        del self.records[key]

    def state_dict(self) -> dict[str, Any]:
        """The records, except any whose memory would make a checkpoint fail to save or load."""
        return {key: record for key, record in self.records.items() if _is_plain(record["memory"])}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Restore the records. A watcher that has none missed the first epochs, and is dropped."""
        self.records = {key: saved[key] for key in self.by_id if key in saved}

    def write(self, folder: RunFolder, replay: str | None = None) -> None:
        """Write each watcher's measurements to the run folder."""
        for key, record in list(self.records.items()):
            name, watcher = self.by_id[key]
            columns = {column: None for seen in record["seen"] for column in seen}
            series = {column: [seen.get(column) for seen in record["seen"]] for column in columns}
            try:
                values = series | watcher.summarise(series)
                settings = self.config.probes[name].dump()
                Measurement(name, settings, values, replay).write(folder.probe(key))
            except Exception as error:  # a broken probe must not cost the run its result
                self._drop(key, error)


def _is_plain(value: Any) -> bool:
    """Whether a value is made of only what `torch.load` accepts with `weights_only`."""
    if type(value) in (dict, OrderedDict):
        return all(map(_is_plain, value.items()))
    if type(value) in (list, tuple, set):
        return all(map(_is_plain, value))
    tensors = torch.Tensor, torch.nn.Parameter, torch.Size
    return value is None or type(value) in (bool, int, float, str, bytes, *tensors)


def probe_data(data: TrainingData) -> Data:
    """Return the training and validation examples, in the fixed order in which probes take them.

    Data that is not in its publisher's order is shuffled, since it might be sorted by class.
    """
    parts = data.train, data.valid
    orders = [part if data.ordered else randomness.shuffled(part, 0, "probes") for part in parts]
    return Data(*(Part(data.examples, order) for order in orders))
