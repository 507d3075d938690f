"""A finished run's network, usable without its training data."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict

from torch import Tensor, nn

from repro.config.run import RunConfig
from repro.data.images import TableLayout
from repro.errors import UserError
from repro.inference import saved_weights, tensor_files
from repro.inference.build import build_network, build_preprocessing
from repro.nn.network import Network
from repro.runs.folder import RunFolder, Unreadable
from repro.runs.identity import own_code, own_sources

log = logging.getLogger(__name__)


class Classifier(nn.Module):
    """Maps inputs of shape (N, *input_shape) to (N, classes) logits.

    The inputs are images with pixels from 0 to 255, or a table's unscaled features.
    """

    def __init__(
        self,
        preprocessing: nn.Module,
        network: Network,
        shape: Sequence[int],
        classes: list[str],
        table: TableLayout | None = None,
    ) -> None:
        super().__init__()
        self.preprocessing, self.network = preprocessing, network
        self.input_shape, self.classes = tuple(shape), classes
        self.table = table

    @property
    def columns(self) -> list[str] | None:
        """The names of the input columns, in order, if the network was trained on a table."""
        return self.table.columns if self.table else None

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.network(self.preprocessing(images.float()))
        return logits

    def save(self, folder: RunFolder) -> None:
        content = {
            "network": tensor_files.weights_of(self.network),
            "preprocessing": tensor_files.weights_of(self.preprocessing),
            "input_shape": list(self.input_shape),
            "classes": self.classes,
            "table": asdict(self.table) if self.table else None,
        }
        tensor_files.save(folder.weights, content)

    @classmethod
    def load(cls, folder: RunFolder) -> "Classifier":
        """Load a finished run's network and preprocessing, on the CPU and in evaluation mode.

        Warns if they may not compute what the run trained.
        """
        config = RunConfig.parse(folder.config())
        content = saved_weights.read(folder)
        _warn_of_edited_code(config, folder)
        _warn_of_other_weights(folder, content["network"])
        shape, classes = content["input_shape"], content["classes"]
        network = build_network(config, shape, len(classes), initialise=False)
        preprocessing = build_preprocessing(config, shape)
        try:
            network.load_state_dict(content["network"])
            preprocessing.load_state_dict(content["preprocessing"])
        except RuntimeError as error:
            raise UserError(
                f"The weights of run {folder.id} do not fit its modules as they are now. Restore "
                f"the code that trained it, or train it again. {' '.join(str(error).split())}"
            ) from error
        table = TableLayout(**content["table"]) if content.get("table") else None
        return cls(preprocessing, network, shape, classes, table).eval()


def _warn_of_edited_code(config: RunConfig, folder: RunFolder) -> None:
    """Warn if the user's code for the network or the preprocessing is not what the run had."""
    if not config.origin.sources:
        return
    sections = {"architecture", "preprocess"}
    if then := folder.code_record().get("code"):
        now = own_code(config, sections)
    else:  # an older run knows only the files that define its targets
        then, now = config.origin.sources, own_sources(config, sections)
    if edited := [name for name in now if now[name] != then.get(name)]:
        log.warning(
            "The code of %s has changed since run %s was trained, so its outputs may be wrong. "
            "Restore that code, or train the run again.",
            ", ".join(edited),
            folder.id,
        )


def _warn_of_other_weights(folder: RunFolder, weights: dict[str, Tensor]) -> None:
    """Warn if the saved network is not the one that the run's result describes."""
    with suppress(Unreadable):
        result = folder.result()
        if fault := result.get("saved_network_fault"):
            log.warning("Run %s: %s", folder.id, fault)
        if (expected := result.get("weights_sha256")) and expected != tensor_files.sha256(weights):
            log.warning(
                "%s is not the file that run %s was tested with.", folder.weights, folder.id
            )
