"""Computes a classifier's error, log loss, precision, recall and calibration from its logits."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import log_softmax, logsumexp

BINS = 15  # of equal width, over the confidence
_Z = 1.959964  # the normal quantile of a 95% interval


def metrics(logits: np.ndarray, labels: np.ndarray, classes: Sequence[str]) -> dict[str, Any]:
    """Score (examples, classes) logits against labels, which are indices into `classes`."""
    log_probabilities = log_softmax(logits.astype(np.float64), axis=1)
    predicted = logits.argmax(1)
    correct = predicted == labels
    mistakes = int((~correct).sum())
    return {
        "examples": len(labels),
        "mistakes": mistakes,
        "error": mistakes / len(labels),
        "error_interval": list(wilson_interval(mistakes, len(labels))),
        "log_loss": float(-log_probabilities[np.arange(len(labels)), labels].mean()),
        "calibration": _calibration(np.exp(log_probabilities.max(1)), correct),
        "classes": _by_class(labels, predicted, classes),
    }


def ensemble_logits(logits: np.ndarray) -> np.ndarray:
    """Take the log of the mean probabilities of (members, examples, classes) logits."""
    total: np.ndarray = logsumexp(log_softmax(logits.astype(np.float64), axis=2), axis=0)
    return total - math.log(len(logits))


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Return Wilson's 95% interval for a proportion, which has a width even if `count` is 0."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    radius = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    return centre - radius if count else 0.0, centre + radius if count < total else 1.0


def _calibration(confidence: np.ndarray, correct: np.ndarray) -> dict[str, Any]:
    """Compare confidence with accuracy, in bins. `ece` is the expected calibration error."""
    bin_of = np.minimum((confidence * BINS).astype(int), BINS - 1)
    bins = [
        {
            "from": index / BINS,
            "to": (index + 1) / BINS,
            "examples": int(inside.sum()),
            "confidence": float(confidence[inside].mean()),
            "accuracy": float(correct[inside].mean()),
        }
        for index in range(BINS)
        if (inside := bin_of == index).any()
    ]
    gaps = sum(b["examples"] * abs(b["confidence"] - b["accuracy"]) for b in bins)
    return {"ece": gaps / len(correct), "confidence": float(confidence.mean()), "bins": bins}


def _by_class(
    labels: np.ndarray, predicted: np.ndarray, classes: Sequence[str]
) -> list[dict[str, Any]]:
    """Give each class's precision and recall. One that would be 0 / 0 is None."""
    examples, guesses, hits = (
        np.bincount(part, minlength=len(classes)).tolist()
        for part in (labels, predicted, labels[labels == predicted])
    )
    return [
        {
            "class": name,
            "examples": examples[c],
            "precision": hits[c] / guesses[c] if guesses[c] else None,
            "recall": hits[c] / examples[c] if examples[c] else None,
        }
        for c, name in enumerate(classes)
    ]
