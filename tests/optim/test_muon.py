import numpy as np
import pytest
import torch
from torch import nn

from repro.optim import AdamW, Muon


def stepped(kind, shapes, **settings):
    """How far three seeded updates move parameters of these shapes."""
    torch.manual_seed(0)
    parameters = [nn.Parameter(torch.randn(shape)) for shape in shapes]
    before = [p.detach().clone() for p in parameters]
    optimizer = kind(parameters, **settings)
    for _ in range(3):
        for p in parameters:
            p.grad = torch.randn(p.shape)
        optimizer.step()
    return [p.detach() - start for p, start in zip(parameters, before, strict=True)]


@pytest.mark.parametrize("shape", [(4, 9), (9, 4), (5, 2, 3, 3)])
def test_a_hidden_weight_follows_the_formula(shape):
    """Newton-Schulz applies a polynomial to the singular values, so an SVD gives the same."""
    rng = np.random.RandomState(0)
    w, velocity = rng.randn(*shape), 0
    hidden, output = nn.Parameter(torch.tensor(w)), nn.Parameter(torch.zeros(2, 2))
    optimizer = Muon([hidden, output], lr=0.1, momentum=0.9, weight_decay=0.5)
    for gradient in rng.randn(3, *shape):
        hidden.grad = torch.tensor(gradient)
        optimizer.step()
        velocity = 0.9 * velocity + gradient
        matrix = (gradient + 0.9 * velocity).reshape(len(w), -1)
        u, s, v = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
        for _ in range(5):
            s = 3.4445 * s - 4.775 * s**3 + 2.0315 * s**5
        w = 0.95 * w - 0.1 * 0.2 * max(matrix.shape) ** 0.5 * (u * s @ v).reshape(shape)
        np.testing.assert_allclose(hidden.detach(), w, atol=1e-9)


def test_a_matrix_moves_as_with_pytorchs_muon_up_to_its_bfloat16():
    settings = {"lr": 0.1, "weight_decay": 0.1}
    shapes = [(12, 30), (3, 12)]
    ours = stepped(Muon, shapes, **settings)[0]
    theirs = stepped(torch.optim.Muon, shapes, adjust_lr_fn="match_rms_adamw", **settings)[0]
    assert (ours - theirs).norm() < 0.03 * theirs.norm()


def test_the_output_layer_gets_adamw_and_biases_get_it_without_decay():
    shapes = [(4, 5), (4,), (3, 4), (3,)]
    ours = stepped(Muon, shapes, lr=0.1, weight_decay=0.5)
    decayed, plain = (stepped(AdamW, shapes, lr=0.1, weight_decay=d) for d in (0.5, 0))
    torch.testing.assert_close(ours[1:], [plain[1], decayed[2], plain[3]])


def test_adamw_decays_only_the_groups_of_weights():
    weight, bias = (nn.Parameter(torch.ones(2, 3)) for _ in range(2))
    weight.grad, bias.grad = torch.zeros(2, 2, 3)
    groups = [{"params": [weight]}, {"params": [bias], "weights": False}]
    AdamW(groups, lr=0.5, weight_decay=0.5).step()
    assert (weight == 0.75).all() and (bias == 1).all()


def test_a_zero_gradient_moves_nothing():
    parameters = [nn.Parameter(torch.ones(2, 3)) for _ in range(2)]
    for p in parameters:
        p.grad = torch.zeros(2, 3)
    Muon(parameters, weight_decay=0).step()
    assert all((p == 1).all() for p in parameters)
