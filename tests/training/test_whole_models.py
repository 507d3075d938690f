"""A function or class that returns an nn.Module is an architecture."""

import sys
from pathlib import Path

import pytest
import torch
from helpers import results, train_with_stops
from torch import nn

from repro import load_run
from repro.compose.composer import Composer
from repro.data.examples import Examples
from repro.errors import UserError
from repro.inference.build import build_network
from repro.nn.batch_norm import accepting_one_example
from repro.training import lifecycle
from repro.training.preparation import resolve_config
from repro.training.step import Step

MODELS = """
import torch
from torch import nn
from repro.nn import Maxout

class Net(nn.Module):
    '''Takes colour, has 1000 classes, and defines its layers out of order.'''
    def __init__(self):
        super().__init__()
        self.head, self.middle = nn.Linear(6, 1000), Maxout(4, 6, 2)
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(inplace=True))
        self.dropout, self.offset = nn.Dropout(0.2), nn.Parameter(torch.ones(1, 4, 6, 6))
    def forward(self, x):
        return self.head(self.dropout(self.middle((self.stem(x) + self.offset).mean((2, 3)))))

def pretrained(num_classes=3):
    model = nn.Sequential(nn.Flatten(), nn.Linear(64, num_classes))
    model[1].weight.data = torch.linspace(-1, 1, 64 * num_classes).view(-1, 64)
    model[1].bias.data.fill_(0.5)
    return model

class Pretrained(nn.Sequential):
    def __init__(self):
        super().__init__(*pretrained())

def strided():
    '''Its convolutions get maps of 8, 2, 1 and 1 pixels a side.'''
    stem = nn.Conv2d(1, 32, 3, 4, 1)
    rest = [nn.Conv2d(32, 32, 3, stride, 1) for stride in (2, 2, 1)]
    return nn.Sequential(stem, *rest, nn.Flatten(), nn.Linear(32, 3))

def number():
    return 3
"""


@pytest.fixture
def model(tiny):
    """Resolves the config of a run with this architecture file."""
    Path("mine/architecture").mkdir(parents=True)
    Path("mine/whole_models.py").write_text(MODELS)
    plain = [o for o in tiny if not o.startswith(("architecture.", "init."))]

    def resolved(text, *overrides):
        Path("mine/architecture/own.yaml").write_text(text)
        given = [*plain, "protocol=holdout", "architecture=own", *overrides]
        return resolve_config(Composer(Path("mine")).config(given))

    yield resolved
    sys.modules.pop("whole_models", None)


NET = "model: {_target_: whole_models.Net}"


def test_every_way_to_name_a_model_gives_one_run_that_keeps_its_weights(model):
    configs = [
        model("model: {_target_: whole_models.pretrained}"),
        model("_target_: whole_models.pretrained"),
        model("layers: [{_target_: whole_models.pretrained}]"),
        model(NET, "architecture=maxout_svhn", "+architecture._target_=whole_models.pretrained"),
        model("{}", "architecture=whole_models.pretrained"),
    ]
    assert len({lifecycle.folder_of(config).id for config in configs}) == 1
    linear = build_network(configs[0], (1, 8, 8), 3).whole_model.model[1]
    assert linear.weight.max() == 1 and linear.bias.tolist() == [0.5] * 3


@pytest.mark.parametrize("override", ["init=uniform", "init.range=0.005"])
def test_an_init_that_is_asked_for_applies_to_a_model(model, override):
    network = build_network(model("_target_: whole_models.pretrained", override), (1, 8, 8), 3)
    assert max(p.abs().max() for p in network.parameters()) <= 0.005


@pytest.mark.parametrize("init", ["uniform", "keep"])
@pytest.mark.parametrize("form", ["layers: [{%s}]", "model: {%s}"])
def test_overwriting_pretrained_weights_gives_a_warning(model, caplog, init, form):
    lifecycle.train(model(form % "_target_: whole_models.Pretrained", f"init={init}"))
    assert ("add init=keep" in caplog.text) == (init == "uniform")


def test_a_model_has_statistics_and_probes_by_name_and_resumes_exactly(model, wire):
    probes = "probes=[activations,filters,unused_filters,saturation,sign_changes,gradient_variance]"
    lifecycle.train(model(NET, "output_dir=whole"))
    config = model(NET, probes)
    assert train_with_stops(config, wire, 5) > 0
    assert results() == results("whole")
    folder = lifecycle.folder_of(config)
    statistics = {key for key in folder.rows()[0] if key.startswith("layers/")}
    assert statistics == {"layers/stem.0/dead", "layers/middle/dead"} | {
        f"layers/{name}/{statistic}"
        for name in ("stem.0", "middle", "head")
        for statistic in ("gradient_norm", "update_ratio")
    }
    assert len(list(folder.path.glob("probes/*"))) == 6
    assert load_run(folder.id)(torch.zeros(2, 1, 8, 8)).shape == (2, 3)


def test_only_weights_get_max_norm_and_weight_decay(model):
    network = build_network(model(NET, "architecture.max_norm=2"), (1, 8, 8), 3)
    weights, others = network.parameter_groups()
    assert [p.shape[0] for p in weights["params"]] == [3, 12, 4] and weights["max_norm"] == 2
    assert len(others["params"]) == 6 and others["max_norm"] is None and not others["weights"]


def test_freezing_follows_the_order_in_which_the_layers_run(model):
    network = build_network(model(NET, "architecture.freeze=1"), (1, 8, 8), 3).train()
    net = network.whole_model.model
    trained = {name.split(".")[0] for name, p in net.named_parameters() if p.requires_grad}
    assert trained == {"middle", "head"} and not net.stem[1].training and net.dropout.training
    network.sampling()
    assert net.dropout.training and not net.middle.training


def test_batch_norm_takes_one_example_by_its_running_averages():
    wide, single, frozen = nn.BatchNorm2d(2), nn.BatchNorm1d(8), nn.BatchNorm1d(8).eval()
    network = nn.Sequential(wide, nn.Flatten(), single, frozen)
    single.running_mean.fill_(3)
    x = torch.arange(8.0).view(1, 2, 2, 2)
    with accepting_one_example(network):
        y = network(x)
    normalised = (torch.arange(4.0).repeat(2) - 1.5) / 1.25**0.5
    torch.testing.assert_close(y[0], normalised - 3, atol=1e-3, rtol=0)
    assert wide.running_mean.tolist() == pytest.approx([0.15, 0.55])
    assert single.running_mean.eq(3).all() and single.training and not frozen.training


def test_in_bf16_a_convolution_of_an_input_narrower_than_its_stride_trains_in_fp32(model):
    def gradients(precision):
        words = f"trainer.precision={precision}", "trainer.device=cpu"
        config = model("_target_: whole_models.strided", *words)
        network, types = build_network(config, (1, 8, 8), 3), []
        layers = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
        for layer in layers:
            layer.register_forward_hook(lambda _, x, y: types.append(y.dtype))
        x, indices = torch.randn(6, 1, 8, 8, generator=torch.manual_seed(0)), torch.arange(6)
        Step(config, network, Examples(x, indices % 3, None))._compute_gradients(indices)
        return types, [layer.weight.grad for layer in layers]

    (types, rounded), (_, exact) = gradients("bf16"), gradients("fp32")
    assert types == [torch.bfloat16, torch.bfloat16, torch.float32, torch.bfloat16]
    assert all((a - b).norm() < 0.05 * b.norm() for a, b in zip(rounded, exact, strict=True))


def test_a_model_is_fine_tuned_with_a_new_output_layer(model):
    lifecycle.train(source := model(NET))
    run = lifecycle.folder_of(source).id
    config = model(NET, "init=from_run", f"init.run={run}", "init.new_output=true")
    before, after = (
        n.whole_model.model for n in (load_run(run).network, build_network(config, (1, 8, 8), 3))
    )
    assert torch.equal(before.middle.weight, after.middle.weight)
    assert after.head.weight.abs().max() <= 0.005 < before.head.weight.abs().max()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("_target_: whole_models.number", "must return a torch.nn.Module, not int"),
        (f"{NET}\nlayers: [{{_target_: torch.nn.Linear}}]", "not both"),
        ("{_target_: os.makedirs, name: called}", "must be a subclass"),
        ("{_target_: repro.files.write_file, path: called, content: x}", "must be a subclass"),
        ("{_target_: torch.load, f: called}", "must be a subclass"),
        ("{_target_: torch.nn.Identity, x: {_target_: whole_models.number}}", "must be a subclass"),
    ],
)
def test_only_a_model_is_accepted(model, text, message):
    with pytest.raises(UserError, match=message):
        model(text)
    assert not Path("called").exists()


@pytest.mark.slow
def test_pretrained_torchvision_weights_are_kept_and_not_fetched_again(model, monkeypatch):
    from torchvision import models

    published = models.shufflenet_v2_x0_5().state_dict()
    monkeypatch.setattr(models.WeightsEnum, "get_state_dict", lambda *_, **__: published)
    config = model("model: {_target_: torchvision.models.shufflenet_v2_x0_5, weights: DEFAULT}")
    network = build_network(config, (1, 8, 8), 3)
    net = network.whole_model.model
    assert torch.equal(net.conv1[0].weight, published["conv1.0.weight"])
    assert isinstance(net.fc, nn.Linear) and net.fc.out_features == 3
    monkeypatch.delattr(models.WeightsEnum, "get_state_dict")
    build_network(config, (1, 8, 8), 3, initialise=False).load_state_dict(network.state_dict())
