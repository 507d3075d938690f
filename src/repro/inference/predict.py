"""Classifies picture files with a trained network."""

from pathlib import Path

import torch

from repro.data.pictures import read_picture
from repro.inference.classifier import Classifier


def predict(
    classifier: Classifier, picture: Path, top: int, invert: bool = False
) -> list[tuple[str, float]]:
    """Return the `top` most probable classes with their probabilities, most probable first.

    The picture is converted to the network's size and colours. `invert` swaps dark and light.
    Raises UserError if the file cannot be read.
    """
    channels, height, width = classifier.input_shape
    pixels = torch.tensor(read_picture(picture, (height, width), grey=channels == 1))
    batch = (255 - pixels if invert else pixels).expand(1, channels, height, width)
    with torch.no_grad():
        best = classifier(batch)[0].softmax(0).topk(min(top, len(classifier.classes)))
    names = [classifier.classes[index] for index in best.indices.tolist()]
    return list(zip(names, best.values.tolist(), strict=True))
