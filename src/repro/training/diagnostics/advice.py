"""What a run's curves show to be wrong, and the override to try. A healthy run gets nothing."""

import math

from torch import Tensor

from repro.config.run import RunConfig
from repro.runs.folder import Row
from repro.training.diagnostics.initial_range import larger_range

FLAT = 0.02  # a loss within this share of another has not moved
FEWEST_EPOCHS = 3  # from which anything but an explosion can be told


def advise(config: RunConfig, rows: list[Row], x: Tensor, classes: int) -> list[str]:
    """`x` is a few training examples, as the network takes them."""
    rows, chance = [row for row in rows if row["phase"] == rows[0]["phase"]], math.log(classes)
    advice = (
        _too_high_a_rate(config, rows, chance)
        or _poor_start(config, rows, x, classes)
        or _fit(config, rows, chance)
    )
    return [advice] if advice else []


def _too_high_a_rate(config: RunConfig, rows: list[Row], chance: float) -> str | None:
    losses = [row["train/loss"] for row in rows]
    remedy = f"Try optimizer.lr={config.optimizer.lr / 10:.3g}."
    stalled = len(losses) > 1 and losses[-1] > losses[-2] / 2
    if losses[-1] > 1.1 * chance and (stalled or losses[-1] > 10 * chance):
        return f"Too high a rate: the loss, {losses[-1]:.3g}, is worse than guessing. {remedy}"
    if losses[-1] > min(losses) * 1.5 + 0.1:
        return (
            f"Too high a rate: the loss rose from {min(losses):.3g} to {losses[-1]:.3g}. {remedy}"
        )
    dead = _last_readings(rows, "dead")
    if losses[-1] > 0.75 * chance and max(dead, default=0) > 0.5:
        return (
            f"Too high a rate, or too large a start: {max(dead):.0%} of a layer's units are dead "
            f"or saturated. {remedy}"
        )
    return None


def _poor_start(config: RunConfig, rows: list[Row], x: Tensor, classes: int) -> str | None:
    losses, moved = [row["train/loss"] for row in rows], (1 - FLAT) * math.log(classes)
    flat = next((n for n, loss in enumerate(losses) if loss < moved), len(rows))
    if flat < max(FEWEST_EPOCHS, len(rows) / 5):  # the colour recipes take a dozen of hundreds
        return None
    if limit := larger_range(config, x, classes):
        is_uniform = config.init.target == "repro.nn.init.uniform"
        remedy = f"{'' if is_uniform else 'init=uniform '}init.range={limit}"
    elif flat == len(rows) and losses[-1] > (1 - FLAT / 4) * losses[-2]:
        remedy = f"optimizer.lr={config.optimizer.lr * 10:.3g}"
    else:  # it started as large as is safe, and is on its way
        return None
    return (
        f"A poor start: the loss stayed at chance for {flat} of {len(rows)} epochs. Try {remedy}."
    )


def _fit(config: RunConfig, rows: list[Row], chance: float) -> str | None:
    if len(rows) < FEWEST_EPOCHS or "valid/error" not in rows[0]:
        return None
    train, valid = rows[-1]["train/error"], min(row["valid/error"] for row in rows)
    errors = f"the error is {train:.1%} in training and at best {valid:.1%} on validation data"
    dropout = config.architecture.dropout

    rising = rows[-1]["valid/loss"] > 1.1 * min(row["valid/loss"] for row in rows)
    if rising and valid > max(4 * train, train + 0.03):
        remedy = "architecture.dropout=0.5"
        if dropout >= 0.5:
            remedy = f"optimizer.l2={max(10 * config.optimizer.l2, 1e-4):.3g}, or more data"
        return f"Over-fitting: {errors}. Try {remedy}."

    earlier, last = rows[len(rows) * 2 // 3 - 1]["train/loss"], rows[-1]["train/loss"]
    settled = (1 - FLAT) * earlier < last < (1 - FLAT) * chance
    if settled and valid > 0.15 and train > 0.8 * valid:
        first = config.architecture.expand({})[0].spec().get("units")
        remedy = f"architecture.width={2 * first}" if first else "a larger architecture"
        if dropout:
            remedy += f" or architecture.dropout={dropout / 2:.2g}"
        return f"Under-fitting: {errors}, and the loss has stopped falling. Try {remedy}."
    return None


def _last_readings(rows: list[Row], name: str) -> list[float]:
    for row in reversed(rows):
        if readings := [value for key, value in row.items() if key.endswith(f"/{name}")]:
            return readings
    return []
