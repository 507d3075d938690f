"""Scores a finished run on the test set. The training loop never sees that set."""

import io

import numpy as np
import torch
from PIL import Image

from repro.config.run import RunConfig
from repro.data.split import at_most
from repro.files import write_file, write_json
from repro.inference.classifier import Classifier
from repro.runs.folder import RunFolder
from repro.training.hardware import choose_device
from repro.training.loop import EVALUATION_BATCH
from repro.training.preparation import load_images

MISTAKES_SHOWN = 12


@torch.no_grad()
def score(config: RunConfig, folder: RunFolder, classifier: Classifier) -> float:
    """Return a classifier's test error, computed in fp32 as `repro predict` does.

    Also writes the predictions, the confusion matrix and the most confident mistakes to the folder.
    """
    device, images = choose_device(config.trainer.device), load_images(config)
    classifier = classifier.to(device)
    indices = at_most(np.arange(len(images.y_test)), config.trainer.max_examples)
    batches = torch.from_numpy(images.x_test[indices]).split(EVALUATION_BATCH)
    probabilities = torch.cat([classifier(batch.to(device)).softmax(1) for batch in batches])
    confidence, predicted = (t.cpu().numpy() for t in probabilities.nan_to_num().max(1))
    labels = images.y_test[indices]

    buffer = io.BytesIO()
    np.savez_compressed(
        buffer, index=indices, label=labels, predicted=predicted, confidence=confidence
    )
    write_file(folder / "predictions.npz", buffer.getbuffer())

    wrong = np.flatnonzero(predicted != labels)
    worst = wrong[np.argsort(-confidence[wrong], kind="stable")][:MISTAKES_SHOWN]
    pairs, counts = np.unique(np.stack([labels, predicted], 1), axis=0, return_counts=True)
    evaluation = {
        "classes": images.classes,
        "confusion": np.column_stack([pairs, counts]).tolist(),  # label, predicted, count
        "mistakes": [
            {
                "index": int(indices[i]),
                "label": int(labels[i]),
                "predicted": int(predicted[i]),
                "confidence": round(float(confidence[i]), 4),
            }
            for i in worst
        ],
    }
    write_json(folder / "evaluation.json", evaluation)
    if len(worst) and not images.has_features:
        write_file(folder / "mistakes.png", _strip(images.x_test[indices[worst]]))
    return len(wrong) / len(labels)


def _strip(images: np.ndarray) -> bytes:
    """Return a PNG of the images side by side."""
    pixels = np.concatenate(list(images), axis=2).transpose(1, 2, 0).astype(np.uint8)
    buffer = io.BytesIO()
    Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0]).save(buffer, "PNG")
    return buffer.getvalue()
