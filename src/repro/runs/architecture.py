"""A network as a list of layers, and the single keys that reshape the whole list."""

from typing import Annotated, Any

from pydantic import Field

from repro.runs.schema import Count, NonNegative, Positive, Probability, Section, Target


class Layer(Target):
    """Any module, with how it is trained. The defaults do nothing."""

    dropout: Probability = 0  # the share of the layer's input that is dropped
    rescale: bool = True  # divide what is kept by 1 - dropout
    max_norm: Positive | None = None
    lr_scale: NonNegative = 1
    init: dict[str, Any] | None = None  # laid over the `init` group, for this layer


class Architecture(Section):
    """`layers` ends with the one that gives the logits; the others are the hidden layers."""

    layers: Annotated[list[Layer], Field(min_length=1)]
    depth: Annotated[int, Field(ge=0, le=1000)] | None = None
    width: Count | None = None
    pieces: Count | None = None
    activation: dict[str, Any] = {}  # conf/activation/NAME.yaml: keys for the hidden layers
    dropout: Probability = 0
    input_dropout: Probability = 0

    def expand(self, init: dict[str, Any]) -> list[Layer]:
        """The layers with every single key applied: all that decides which network is built."""
        *hidden, output = [layer.dump(exclude_unset=True) for layer in self.layers]
        if self.depth is not None:
            hidden = (hidden + hidden[-1:] * self.depth)[: self.depth]
        first = next((layer["units"] for layer in hidden if _has_units(layer)), 0)
        hidden = [self._reshape(layer, first) if _has_units(layer) else layer for layer in hidden]

        layers = []
        for index, layer in enumerate([*hidden, output]):
            dropout = self.dropout if index else self.input_dropout
            layer = {"dropout": dropout, "rescale": index > 0} | layer
            own_init = layer.get("init", {})
            layer["init"] = own_init if "_target_" in own_init else init | own_init
            if not layer["dropout"]:
                del layer["rescale"]
            layers.append(Layer.parse(layer, f"architecture.layers.{index}"))
        return layers

    def _reshape(self, layer: dict[str, Any], first_units: int) -> dict[str, Any]:
        layer = dict(layer)
        if self.width is not None:
            layer["units"] = max(1, round(layer["units"] * self.width / first_units))
        if "pieces" in layer:
            layer |= {"pieces": self.pieces or layer["pieces"]} | self.activation
        return layer


def _has_units(layer: dict[str, Any]) -> bool:
    return isinstance(layer.get("units"), int) and layer["units"] > 0
