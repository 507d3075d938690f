"""A finished run's network, usable without its training data."""

from collections.abc import Sequence

from torch import Tensor, nn

from repro.config.run import RunConfig
from repro.errors import UserError
from repro.inference import tensor_files
from repro.inference.build import build_network, build_preprocessing
from repro.nn.network import Network
from repro.runs.folder import RunFolder


class Classifier(nn.Module):
    """Maps images of shape (N, *input_shape), with pixels from 0 to 255, to (N, classes) logits."""

    def __init__(
        self, preprocessing: nn.Module, network: Network, shape: Sequence[int], classes: list[str]
    ) -> None:
        super().__init__()
        self.preprocessing, self.network = preprocessing, network
        self.input_shape, self.classes = tuple(shape), classes

    def forward(self, images: Tensor) -> Tensor:
        logits: Tensor = self.network(self.preprocessing(images.float()))
        return logits

    def save(self, folder: RunFolder) -> None:
        content = {
            "network": tensor_files.weights_of(self.network),
            "preprocessing": tensor_files.weights_of(self.preprocessing),
            "input_shape": list(self.input_shape),
            "classes": self.classes,
        }
        tensor_files.save(folder.weights, content)

    @classmethod
    def load(cls, folder: RunFolder) -> "Classifier":
        """Load a finished run's network and preprocessing, on the CPU and in evaluation mode."""
        config = RunConfig.parse(folder.config())
        if not folder.weights.exists():
            status = folder.result().get("status", "unfinished")
            cause = "they were deleted" if status == "completed" else f"it is {status}"
            raise UserError(f"Run {folder.id} has no weights: {cause}. Train it first.")
        content = tensor_files.load(folder.weights)
        shape, classes = content["input_shape"], content["classes"]
        network = build_network(config, shape, len(classes), initialise=False)
        network.load_state_dict(content["network"])
        preprocessing = build_preprocessing(config, shape)
        preprocessing.load_state_dict(content["preprocessing"])
        return cls(preprocessing, network, shape, classes).eval()
