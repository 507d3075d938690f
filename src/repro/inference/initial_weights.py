"""Starts a network from another run's weights, for `init=from_run`.

A resolved config names the weights by a fingerprint of their content. The new run keeps a copy of
them, so it needs the source run only until it has started.
"""

import logging
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from repro.config.architecture import FROM_RUN, Architecture
from repro.config.run import RunConfig
from repro.data.images import Images
from repro.errors import UserError
from repro.inference import saved_weights, tensor_files
from repro.nn.init import uniform
from repro.nn.network import Network
from repro.runs.folder import RunFolder, Unreadable
from repro.runs.identity import digest
from repro.runs.store import Store
from repro.targets import bind

log = logging.getLogger(__name__)

_GREY_AND_COLOUR = {1, 3}  # channels

# The source that was read last. One that is still training would not give the same weights twice.
_latest: dict[str, dict[str, Any]] = {}


def resolve(config: RunConfig, data: Images) -> RunConfig:
    """Fill in which weights the run takes, and whether it gets a new output layer."""
    if config.init.target != FROM_RUN:
        return config
    bind("init", config.init.spec())  # checks the keys
    source = read(config)
    if data.has_features and data.table and source.get("table"):
        for ours, theirs in zip_longest(data.table.columns, source["table"]["columns"]):
            if ours != theirs:
                raise UserError(
                    f"init.run: run {config.init.spec()['run']} was trained on other columns. "
                    f"Where it has {theirs!r}, this table has {ours!r}. Give the table the same "
                    "columns, in the same order."
                )
    new_output = config.init.spec().get("new_output") or source["classes"] != data.classes
    return config.replace("init", fingerprint=source["fingerprint"], new_output=new_output)


def read(config: RunConfig) -> dict[str, Any]:
    """Load the source's weights, and the `architecture` and `preprocess` that they go with."""
    init = config.init.spec()
    if (source := _latest.get(init.get("fingerprint", ""))) is None:
        source = _find(Store(config.output_dir), init)
        _latest.clear()
        _latest[source["fingerprint"]] = source
    return source


def _find(store: Store, init: dict[str, Any]) -> dict[str, Any]:
    """Load any run's copy of the weights, or else the source run's own."""
    if "run" not in init:
        raise UserError("init.run: has no value. Give an id, a run's folder, or mnist.")
    if fingerprint := init.get("fingerprint"):
        copies = (store.folder(run_id).initial_weights(fingerprint) for run_id in store.ids())
        for path in filter(Path.exists, copies):
            with suppress(Unreadable, FileNotFoundError):
                if _fingerprint(source := tensor_files.load(path)) == fingerprint:
                    return source
    try:
        folder = store.find_trained(str(init["run"]))
        source, stored = saved_weights.read(folder), RunConfig.parse(folder.config())
    except UserError as error:
        raise UserError(f"init.run: {error}") from error
    if fingerprint and _fingerprint(source) != fingerprint:
        raise UserError(
            f"init.run: the weights of run {folder.id} are no longer those that this run started "
            f"from, and no copy is left. To take the present ones, add init.run={init['run']}."
        )
    sections = stored.dump(include={"architecture", "preprocess"}, exclude_unset=True)
    return source | sections | {"fingerprint": _fingerprint(source)}


def keep_copy(config: RunConfig, folder: RunFolder) -> None:
    """Save the source's weights in the new run's folder, and say what is taken from them."""
    if config.init.target != FROM_RUN:
        return
    init = config.init.spec()
    if not (path := folder.initial_weights(init["fingerprint"])).exists():
        tensor_files.save(path, read(config))
        output = "with a new output layer" if init["new_output"] else "output layer included"
        log.info("Starting from the weights of run %s, %s.", init["run"], output)
        _warn_of_differences(config, read(config))


@torch.no_grad()
def load_into(network: Network, config: RunConfig, shape: tuple[int, ...], classes: int) -> None:
    """Copy the source's weights into a new network, or raise UserError if they do not fit it."""
    source, init, own = read(config), config.init.spec(), network.state_dict()
    taken = dict(source["network"])
    if init.get("new_output") or classes != len(source["classes"]):
        prefix = f"{network.output_name()}."
        output = {name: value for name, value in own.items() if name.startswith(prefix)}
        for name, value in output.items():
            if name.endswith("bias"):
                value.zero_()
            elif value.dim() > 1:
                uniform(value, init["range"])
        taken |= output
    channels = source["input_shape"][0], shape[0]
    if len(shape) == len(source["input_shape"]) == 3 and set(channels) == _GREY_AND_COLOUR:
        first = next(iter(network.weights().values()))[0]
        name = next(name for name, p in network.named_parameters() if p is first)
        if name in taken and taken[name].shape != first.shape:
            taken[name] = _for_channels(taken[name], *channels)
    if misfit := _first_misfit(own, taken):
        raise UserError(
            f"init.run: the weights of run {init['run']} do not fit this network, at {misfit}. "
            + _remedy(config, source, shape)
        )
    network.load_state_dict(taken)


def load_preprocessing(config: RunConfig, steps: nn.Sequential) -> bool:
    """Give the steps what the source's learnt, such as its whitening, and stop them being refitted.

    Returns False, and does nothing, unless they are the source's steps and have learnt something.
    """
    if config.init.target != FROM_RUN or not steps.state_dict():
        return False
    source = read(config)
    same_steps = source["preprocess"] == config.preprocess.dump(exclude_unset=True)
    if not same_steps or _first_misfit(steps.state_dict(), source["preprocessing"]):
        return False
    steps.load_state_dict(source["preprocessing"])
    for step in steps:
        vars(step)["fit"] = None
    return True


def _fingerprint(source: dict[str, Any]) -> str:
    return digest([tensor_files.sha256(source[part]) for part in ("network", "preprocessing")])


def _for_channels(weight: Tensor, before: int, after: int) -> Tensor:
    """Convert a first layer between grey and colour, so that a grey image has the same effect."""
    if weight.dim() < 2 or weight.shape[1] % before:
        return weight
    grey = weight.unflatten(1, (before, -1)).sum(1)  # (units, 1, height, width) or (units, pixels)
    return torch.cat([grey / after] * after, 1)


def _first_misfit(own: dict[str, Tensor], taken: dict[str, Tensor]) -> str | None:
    """Name the first tensor that only one of the two has, or whose shapes differ."""
    for name in own | taken:
        if name not in own or name not in taken or own[name].shape != taken[name].shape:
            return name
    return None


def _has_same_layers(config: RunConfig, source: dict[str, Any]) -> bool:
    """Whether both networks compute the same thing, however their layers are trained."""
    ours, theirs = (
        [layer.spec() for layer in architecture.expand({})]
        for architecture in (config.architecture, Architecture.parse(source["architecture"]))
    )
    return ours == theirs


def _remedy(config: RunConfig, source: dict[str, Any], shape: tuple[int, ...]) -> str:
    remedies, before = [], tuple(source["input_shape"])
    if not _has_same_layers(config, source):
        remedies.append(
            "That run has other layers. Leave out `architecture`, `experiment` and keys such as "
            "architecture.width, and its own architecture is used."
        )
    if before[1:] != shape[1:] or not remedies:
        sizes = [" x ".join(map(str, sides)) for sides in (before, shape)]
        remedies.append(f"That run takes inputs of {sizes[0]}, and these are {sizes[1]}.")
        if len(before) == len(shape) == 3 and before[1] == before[2] and before[1:] != shape[1:]:
            resizable = config.dataset.target == "repro.data.custom"
            remedies.append(f"Add dataset.size={before[1]}." if resizable else "Resize them.")
    return " ".join(remedies)


def _warn_of_differences(config: RunConfig, source: dict[str, Any]) -> None:
    run = config.init.spec()["run"]
    if not _has_same_layers(config, source):
        log.warning(
            "The weights of run %s fit this network, but its layers had other settings, such as "
            "another activation, so here they may compute something else.",
            run,
        )
    if source["preprocess"] != config.preprocess.dump(exclude_unset=True):
        log.warning(
            "Run %s was trained with other preprocessing, so its weights expect other inputs. "
            "Leave out `preprocess` and `experiment` to use its own.",
            run,
        )
