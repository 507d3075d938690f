"""Splits, prepared examples and augmentation."""

import numpy as np
import pytest
import torch
from helpers import blobs
from torch import nn

from repro.data import ZCA, GlobalContrast, Images, WindowAndFlip, examples
from repro.data.split import at_most, hold_out


def labelled(y, **options):
    x = np.zeros((len(y), 1, 1, 1), np.uint8)
    return Images(x, y, x[:1], y[:1], [str(c) for c in range(y.max() + 1)], **options)


@pytest.mark.parametrize(("total", "kept"), [(60_000, 50_000), (50_000, 40_000)])
def test_an_official_set_holds_out_its_last_ten_thousand(total, kept):
    train, valid = hold_out(labelled(np.arange(total) % 10, ordered=True), 10_000, total)
    assert train.tolist() == list(range(kept)) and valid.tolist() == list(range(kept, total))


def test_svhn_holds_out_400_of_each_class_from_train_and_200_from_extra():
    y = np.random.RandomState(0).randint(10, size=604_388)
    train, valid = hold_out(labelled(y, extra=531_131), 6000, 604_388, [400, 200])
    assert len(train) == 598_388
    assert np.bincount(y[valid[valid < 73_257]]).tolist() == [400] * 10
    assert np.bincount(y[valid[valid >= 73_257]]).tolist() == [200] * 10


@pytest.mark.parametrize("seed", range(30))
def test_every_class_is_on_both_sides_whatever_the_sizes_and_caps(seed):
    rng = np.random.RandomState(seed)
    counts = rng.choice([2, 3, 10, 200], size=rng.randint(2, 12))
    y = np.repeat(np.arange(len(counts)), counts)  # sorted by class
    split = [(10_000, 60_000), (6000, 604_388, [400, 200]), (9, 10)][seed % 3]
    train, valid = hold_out(labelled(y, ordered=bool(seed % 2)), *split)
    assert sorted([*train, *valid]) == list(range(len(y)))
    for side in (train, valid):
        capped = at_most(side, rng.randint(1, 50), y)
        assert set(capped) <= set(side) and set(y[capped]) == set(y)


def test_a_large_set_preprocessed_by_the_batch_equals_a_prepared_one(monkeypatch):
    x, y = blobs(50, (1, 4, 4))

    def batch(key):
        steps = nn.Sequential(GlobalContrast(55), ZCA(16, 0.1))
        prepared = examples.prepare(x, y, steps, key, torch.device("cpu"))
        return prepared.x.dtype, prepared[torch.tensor([3, 41])][0], steps[1].matrix

    whole = batch("whole")
    with monkeypatch.context() as patch:
        patch.setattr(ZCA, "fit", lambda *_: pytest.fail("fitted again"))
        torch.testing.assert_close(batch("whole")[1:], whole[1:], rtol=0, atol=0)
    monkeypatch.setattr(examples, "MAX_PREPARED", 0)
    lazy = batch("lazy")
    assert (whole[0], lazy[0]) == (torch.float32, torch.uint8)
    torch.testing.assert_close(lazy[1:], whole[1:])


def test_windows_and_flips_are_all_there_and_equally_likely():
    torch.manual_seed(0)
    image = torch.arange(1.0, 61).view(2, 5, 6)
    padded = nn.functional.pad(image, [2] * 4)
    windows = [padded[:, top : top + 5, left : left + 6] for top in range(5) for left in range(5)]
    possible = torch.stack(windows + [window.flip(2) for window in windows])
    drawn = WindowAndFlip(pad=2)(image.expand(10_000, -1, -1, -1))
    counts = (drawn[:, None] == possible).flatten(2).all(2).sum(0)
    assert counts.sum() == 10_000 and counts.min() > 150 and counts.max() < 250  # 200 +- 14


@pytest.mark.parametrize("seed", range(20))
def test_a_cap_is_met_exactly_and_every_class_keeps_its_share(seed):
    y = np.random.RandomState(seed).randint(10, size=3000)
    capped = at_most(np.arange(len(y)), 500, y)
    assert len(capped) == 500 and (abs(np.bincount(y[capped]) - np.bincount(y) / 6) < 1).all()
