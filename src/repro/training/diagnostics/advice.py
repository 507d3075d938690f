"""Diagnoses a poor run from its learning curves, and suggests an override to try."""

import math
from typing import Any

import numpy as np
from torch import Tensor

from repro.config.architecture import FROM_RUN, KEEP
from repro.config.run import RunConfig
from repro.data.images import Images
from repro.data.split import at_most, commonest_class, hold_out
from repro.runs.folder import Row
from repro.training.diagnostics.initial_range import larger_range

FLAT = 0.02  # a loss that has changed by less than this share counts as unchanged
FEWEST_EPOCHS = 3  # with fewer, only too high a learning rate can be diagnosed


def advise(config: RunConfig, history: list[Row], x: Tensor, classes: int) -> list[str]:
    """Return one piece of advice about the first phase, or none for a healthy run.

    `x` is a few preprocessed training examples, on which other initial weights can be tried.
    """
    history = [row for row in history if row["phase"] == history[0]["phase"]]
    chance = math.log(classes)  # the loss of guessing uniformly
    advice = (
        _high_learning_rate(config, history, chance)
        or _initial_plateau(config, history, x, classes)
        or _poor_fit(config, history, chance)
    )
    return [advice] if advice else []


def compare_with_baseline(config: RunConfig, images: Images, result: dict[str, Any]) -> str | None:
    """Return a warning if a completed run is no better than always predicting the commonest class.

    Both are judged on the same examples: the test set if it was scored, or else the validation set.
    """
    cap, y = config.trainer.max_examples, images.y_train
    if (error := result["test_error"]) is not None:
        part, labels = "test", images.y_test[at_most(np.arange(len(images.y_test)), cap)]
    elif (error := result["valid_error"]) is not None:
        part, labels = "validation", y[at_most(hold_out(images, **config.split.dump())[1], cap, y)]
    else:
        return None
    label = commonest_class(images)
    mistakes = int((labels != label).sum())
    if round(error * len(labels)) < mistakes:
        return None
    return (
        f"The network does no better than always predicting the commonest class, "
        f"'{images.classes[label]}': its {part} error is {error:.2%}, against "
        f"{mistakes / len(labels):.2%}. Train for longer, or add examples of the rarer classes."
    )


def _high_learning_rate(config: RunConfig, history: list[Row], chance: float) -> str | None:
    losses = [row["train/loss"] for row in history]
    diagnosis = "The learning rate is too high"
    remedy = f"Try optimizer.lr={config.optimizer.lr / 10:.3g}."
    stalled = len(losses) > 1 and losses[-1] > losses[-2] / 2
    if losses[-1] > 1.1 * chance and (stalled or losses[-1] > 10 * chance):
        return f"{diagnosis}: the loss, {losses[-1]:.3g}, is worse than guessing. {remedy}"
    if losses[-1] > min(losses) * 1.5 + 0.1:
        return f"{diagnosis}: the loss rose from {min(losses):.3g} to {losses[-1]:.3g}. {remedy}"
    dead = _latest_statistic(history, "dead")
    if losses[-1] > 0.75 * chance and max(dead, default=0) > 0.5:
        return (
            f"{diagnosis}, or the initial weights are too large: {max(dead):.0%} of a layer's "
            f"units are dead or saturated. {remedy}"
        )
    return None


def _initial_plateau(config: RunConfig, history: list[Row], x: Tensor, classes: int) -> str | None:
    losses, moved = [row["train/loss"] for row in history], (1 - FLAT) * math.log(classes)
    plateau = next((n for n, loss in enumerate(losses) if loss < moved), len(history))
    # A short plateau is normal: the CIFAR recipes spend a dozen of their hundreds of epochs on one.
    if plateau < max(FEWEST_EPOCHS, len(history) / 5):
        return None
    drawn = config.init.target not in (KEEP, FROM_RUN)  # or else they may be pretrained
    if drawn and (limit := larger_range(config, x, classes)):
        is_uniform = config.init.target == "repro.nn.init.uniform"
        remedy = f"{'' if is_uniform else 'init=uniform '}init.range={limit}"
    elif plateau == len(history) and losses[-1] > (1 - FLAT / 4) * losses[-2]:
        remedy = f"optimizer.lr={config.optimizer.lr * 10:.3g}"
    else:  # the initial weights are as large as is safe, and the loss has begun to fall
        return None
    return (
        f"Training stalled on an initial plateau: the loss stayed at chance level for {plateau} of "
        f"{len(history)} epochs. Try {remedy}."
    )


def _poor_fit(config: RunConfig, history: list[Row], chance: float) -> str | None:
    if len(history) < FEWEST_EPOCHS or "valid/error" not in history[0]:
        return None
    train, valid = history[-1]["train/error"], min(row["valid/error"] for row in history)
    errors = f"the training error is {train:.1%} and the best validation error is {valid:.1%}"
    dropout = config.architecture.dropout

    rising = history[-1]["valid/loss"] > 1.1 * min(row["valid/loss"] for row in history)
    if rising and valid > max(4 * train, train + 0.03):
        remedy = "architecture.dropout=0.5"
        if dropout >= 0.5 or config.architecture.model:  # whose dropout is its own affair
            weight_decay = max(10 * config.optimizer.l2, 1e-4)
            remedy = f"optimizer.l2={weight_decay:.3g}, which is weight decay, or more data"
        return f"The network overfits: {errors}. Try {remedy}."

    earlier, last = history[len(history) * 2 // 3 - 1]["train/loss"], history[-1]["train/loss"]
    converged = (1 - FLAT) * earlier < last < (1 - FLAT) * chance
    if converged and valid > 0.15 and train > 0.8 * valid:
        first = config.architecture.expand({})[0].spec().get("units")
        remedy = f"architecture.width={2 * first}" if first else "a larger architecture"
        if frozen := config.architecture.freeze:
            remedy = f"architecture.freeze={frozen // 2}"
        elif config.init.target == FROM_RUN:  # whose weights fit only this width
            remedy = "a larger network to start from"
        if dropout and not config.architecture.model:
            remedy += f" or architecture.dropout={dropout / 2:.2g}"
        return f"The network underfits: {errors}. The loss has stopped falling. Try {remedy}."
    return None


def _latest_statistic(history: list[Row], name: str) -> list[float]:
    """Each layer's value of a layer statistic, from the last epoch that measured it."""
    for row in reversed(history):
        if values := [value for key, value in row.items() if key.endswith(f"/{name}")]:
            return values
    return []
