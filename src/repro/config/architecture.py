"""The config of a network: its list of layers or its model, and the keys that reshape the list."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from repro.config.schema import Count, NonNegative, Positive, Probability, Section, Target

# The two options of `init` that do not draw every weight afresh.
KEEP, FROM_RUN = "repro.nn.init.keep", "repro.nn.init.from_run"


class LayerConfig(Target):
    """One layer: any module, with its dropout, max-norm and initialisation. All are optional."""

    dropout: Probability = 0  # the share of the layer's input that is dropped
    rescale: bool = True  # divide what is kept by 1 - dropout
    max_norm: Positive | None = None
    lr_scale: NonNegative = 1
    init: dict[str, Any] | None = None  # overrides the `init` group for this layer


class Architecture(Section):
    """A network: either a whole `model`, or `layers` of which the last gives the logits."""

    layers: list[LayerConfig] = []
    model: Target | None = None  # a function or class that returns an nn.Module, with its arguments
    depth: Annotated[int, Field(ge=0, le=1000)] | None = None
    width: Count | None = None
    pieces: Count | None = None
    activation: dict[str, Any] = {}  # conf/activation/NAME.yaml: keys for the hidden layers
    widen: Literal["filters", "weights"] | None = None  # what to keep if the activation has 1 piece
    batch_norm: bool = False
    batch_norm_affine: bool = True
    dropout: Probability = 0
    input_dropout: Probability = 0
    max_norm: Positive | None = None
    freeze: Annotated[int, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _check_has_one_network(self) -> Self:
        if bool(self.layers) == bool(self.model):
            raise ValueError("needs either `layers`, with at least 1 item, or `model`, not both.")
        return self

    def expand(self, init: dict[str, Any]) -> list[LayerConfig]:
        """Apply depth, width, dropout and the other keys, and return the layers to be built."""
        entries: list[dict[str, Any]]
        if self.model:  # its arguments are kept apart, since one may be called `dropout` or `init`
            entries = [{"_target_": self.model.target, "arguments": self.model.dump()}]
        else:
            entries = [layer.dump(exclude_unset=True) for layer in self.layers]
        *hidden, output = entries
        if self.depth is not None:
            hidden = (hidden + hidden[-1:] * self.depth)[: self.depth]
        hidden = [dict(layer) for layer in hidden]
        self._reshape([layer for layer in hidden if _is_count(layer.get("units"))])

        layers = []
        for index, layer in enumerate([*hidden, output]):
            dropout = self.dropout if index else self.input_dropout
            layer = {"dropout": dropout, "rescale": index > 0} | layer
            own_init = layer.get("init", {})
            layer["init"] = own_init if "_target_" in own_init else init | own_init
            if self.max_norm is not None:
                layer["max_norm"] = self.max_norm
            if not layer["dropout"]:
                del layer["rescale"]
            layers.append(LayerConfig.parse(layer, f"architecture.layers.{index}"))
        return layers

    def _reshape(self, hidden: list[dict[str, Any]]) -> None:
        """Apply width, pieces, activation and batch norm to the hidden layers, in place."""
        scale = self.width / hidden[0]["units"] if self.width and hidden else 1
        widened = 1.0  # the factor of the layer before
        for layer in hidden:
            layer["units"] = max(1, round(layer["units"] * scale))
            if "pieces" not in layer:
                continue
            pieces = self.pieces or layer["pieces"]
            layer |= {"pieces": pieces} | self.activation
            if self.widen and _is_count(pieces) and _is_count(layer["pieces"]):
                # A layer's weights grow with its own width times that of the layer before.
                widened = pieces / layer["pieces"] / (widened if self.widen == "weights" else 1)
                layer["units"] = max(1, round(layer["units"] * widened))
            if self.batch_norm:
                layer["batch_norm"] = True
                layer["batch_norm_affine"] = self.batch_norm_affine


def _is_count(value: Any) -> bool:
    return isinstance(value, int) and value > 0
