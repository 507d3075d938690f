"""The product against numbers from the authors' code. Every setting comes from the files."""

import functools
import os
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from repro.data import ZCA, GlobalContrast, LocalContrast, Standardise
from repro.nn import Maxout
from repro.nn.network import Layer, Network
from repro.optim import ExponentialDecay, LinearDecay, Momentum, MomentumRamp, max_norm_

pytestmark = pytest.mark.reference

FOLDER = Path(
    os.environ.get("REPRO_REFERENCE_DIR") or Path(__file__).with_name("numbers")
).resolve()


def numbers(name):
    with np.load(FOLDER / name, allow_pickle=False) as file:
        return {key: file[key].item() if file[key].ndim == 0 else file[key] for key in file}


def assert_close(ours, theirs, tolerance=1e-9):
    ours = ours.detach().numpy() if isinstance(ours, torch.Tensor) else np.asarray(ours)
    assert ours.shape == np.shape(theirs)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


def network_from(ref, prefix, **per_layer):
    """Its blocks are named as the files name the layers. Their weights are transposed."""
    makers = [
        functools.partial(Maxout, units=ref[f"{prefix}h{i}_W"].shape[1] // int(k), pieces=int(k))
        for i, k in enumerate(ref["num_pieces"])
    ]
    layers = [
        Layer(make, **{key: values[i] for key, values in per_layer.items()})
        for i, make in enumerate([*makers, torch.nn.Linear])
    ]
    network = Network(layers, ref[f"{prefix}h0_W"].shape[:1], len(ref[f"{prefix}y_b"])).double()
    with torch.no_grad():
        for name, parameter in parameters(network).items():
            parameter.copy_(torch.from_numpy(ref[prefix + name].T))
    return network


def parameters(network):
    return {
        f"{name}_{letter}": getattr(block.layer, kind)
        for name, block in network.named_children()
        for letter, kind in (("W", "weight"), ("b", "bias"))
    }


def schedules(ref):
    if "exp_decay_factor" in ref:
        lr = ExponentialDecay(ref["exp_decay_factor"], ref["exp_min_lr"])
    else:
        lr = LinearDecay(ref["lin_saturate"], ref["lin_decay_factor"], ref["lin_start"])
    ramp = MomentumRamp(ref["final_momentum"], ref["momentum_saturate"], ref["momentum_start"])
    return functools.partial(lr, ref["base_lr"]), functools.partial(ramp, ref["init_momentum"])


@pytest.mark.parametrize("name", ["mlp_trajectory.npz", "mlp_trajectory_linear.npz"])
def test_every_update_of_a_trajectory(name):
    ref = numbers(name)
    network = network_from(ref, "raw_", max_norm=ref["max_col_norm"].tolist())
    groups = network.parameter_groups()
    for index, group in enumerate(groups):
        group["lr_scale"] = float(
            ref["W_lr_scale" if group["weights"] else "b_lr_scale"][index // 2]
        )
        if group["weights"]:
            max_norm_(group["params"][0], group["max_norm"])  # this version bounds before training
    optimizer, (lr, momentum) = Momentum(groups, ref["base_lr"]), schedules(ref)
    for key, parameter in parameters(network).items():
        assert_close(parameter, ref[key][0].T)

    for t, epoch in enumerate(ref["epoch"].tolist()):
        x, y = torch.from_numpy(ref["batch_x"][t]), torch.from_numpy(ref["batch_y"][t]).long()
        assert_close([lr(epoch, t), momentum(epoch, t)], [ref["lr"][t], ref["momentum"][t]])
        for group in optimizer.param_groups:
            group.update(lr=lr(epoch, t), momentum=momentum(epoch, t))
        optimizer.zero_grad()
        (loss := F.cross_entropy(network(x), y)).backward()
        optimizer.step()
        assert_close(loss, ref["loss_before"][t])
        assert_close(F.cross_entropy(network(x), y), ref["loss_after"][t])
        for key, parameter in parameters(network).items():
            assert_close(parameter, ref[key][t + 1].T)
            assert_close(optimizer.state[parameter]["velocity"], ref[f"vel_{key}"][t].T)


@pytest.mark.parametrize("recipe", sorted({key.split("__")[0] for key in numbers("schedules.npz")}))
def test_schedules(recipe):
    everything = numbers("schedules.npz")
    ref = {k.split("__")[1]: v for k, v in everything.items() if k.split("__")[0] == recipe}
    lr, momentum = schedules(ref)
    epochs, each = range(1, len(ref["momentum"]) + 1), ref.get("updates_per_epoch", 1)
    assert_close([momentum(e, 0) for e in epochs], ref["momentum"])
    assert_close([lr(e, (e - 1) * each) for e in epochs], ref["lr_first"])
    assert_close([lr(e, e * each - 1) for e in epochs], ref["lr_last"])
    if "lr_steps" in ref:
        assert_close([lr(t // each + 1, t) for t in range(len(ref["lr_steps"]))], ref["lr_steps"])


def test_dropout_in_training_and_at_test_time():
    ref = numbers("dropout.npz")
    dropout, rescale = (1 - ref["include_prob"]).tolist(), (ref["scale"] != 1).tolist()
    network = network_from(ref, "", dropout=dropout, rescale=rescale)
    labels = torch.from_numpy(ref["labels"]).long()

    for mode in ("test", "train"):
        network.train(mode == "train")
        x = torch.from_numpy(ref["x"])
        for name, block in network.named_children():
            x = block.dropout(x, torch.from_numpy(ref[f"mask_{name}"]).bool())
            if mode == "train":
                assert_close(x, ref[f"train_in_{name}"])
            x = block.layer(x)
            assert_close(x.softmax(1) if name == "y" else x, ref[f"{mode}_out_{name}"])
        assert_close(loss := F.cross_entropy(x, labels), ref[f"{mode}_loss"])
    loss.backward()
    for key, parameter in parameters(network).items():
        assert_close(parameter.grad, ref[f"grad_{key}"].T)


def test_cifar_contrast_and_whitening():
    ref = numbers("preprocessing.npz")
    images, train, test = (
        torch.from_numpy(ref[key]).double()
        for key in ("images", "zca_train_images", "zca_test_images")
    )
    contrast = GlobalContrast(ref["gcn_scale"])
    assert_close(contrast(images), ref["cifar_gcn"])
    zca = ZCA(train[0].numel(), ref["zca_filter_bias"]).double()
    zca.fit(contrast(train).split(7))
    assert_close(zca.mean, ref["zca_mean"])
    assert_close(zca.matrix, ref["zca_matrix"])
    for part, x in (("train", train), ("test", test)):
        assert_close(contrast(x).flatten(1), ref[f"zca_{part}_gcn"])
        assert_close(zca(contrast(x)).flatten(1), ref[f"zca_{part}_out"])


def test_svhn_as_in_2013():
    ref = numbers("preprocessing.npz")
    standardised = Standardise(bias=10)(torch.from_numpy(ref["images"]).double())
    assert_close(standardised, ref["svhn2013_gcn"])
    kernel = ref["svhn2021_kernel"]  # the same Gaussian, in float64
    centre = len(kernel) // 2
    sigma = (2 * np.log(kernel[centre, centre] / kernel[centre, centre + 1])) ** -0.5
    local = LocalContrast(len(kernel), sigma, threshold=1e-4)
    assert_close(local(standardised), ref["svhn2013_out"], 1e-6)  # their kernel was float32
