from pathlib import Path

import pytest
from helpers import write_npz

from repro.config.run import RunConfig
from repro.config.schema import flatten
from repro.runs.identity import decides_result, run_id


@pytest.mark.parametrize(
    "overrides",
    [
        ["output_dir=elsewhere", "name=mine", "wandb.tags=[a]", "force=true"],
        ["trainer.threads=2", "trainer.fast=false", "trainer.score_test=false"],
        ["seed=0.0", "optimizer.lr=1e-1", "optimizer.l2=0.0", "architecture.depth=2"],
        ["+architecture.layers.0.lr_scale=1.0", "+optimizer.lr_scale=null", "budget=paper"],
    ],
)
def test_what_does_not_decide_the_result_stays_out(config, overrides):
    assert run_id(config(*overrides)) == run_id(config())


def test_what_decides_the_result_is_in(config):
    changes = [
        "seed=1", "optimizer.lr=0.2", "optimizer.l2=1e-4", "optimizer.ramp.final=0.8",
        "schedule.factor=1.1", "init.range=0.2", "architecture.dropout=0.4", "split.valid=5000",
        "architecture.activation=pooled_rectifier", "architecture.layers.2.max_norm=1",
        "preprocess=gcn_lcn", "augment=window_flip", "protocol=holdout", "protocol.patience=9",
        "trainer.batch_size=8", "trainer.max_epochs=4", "trainer.max_examples=50",
        "trainer.precision=bf16",
    ]  # fmt: skip
    assert (
        len({run_id(config()), *(run_id(config(override)) for override in changes)})
        == len(changes) + 1
    )


def test_listings_and_ids_agree_on_what_decides_the_result(config):
    changes = [
        "name=mine", "data_dir=.", "output_dir=other", "force=true", "wandb.project=other",
        "trainer.max_time=1h", "trainer.device=auto", "trainer.threads=2", "trainer.fast=false",
        "trainer.score_test=false", "trainer.checkpoint_seconds=1", "trainer.batch_size=8",
        "trainer.max_epochs=4", "trainer.max_examples=50", "trainer.precision=bf16", "seed=1",
        "optimizer.lr=0.2", "init.range=0.2", "architecture.width=8", "split.valid=5000",
        "trainer.ema=0.9", "trainer.clip_norm=1", "architecture.freeze=1",
        "architecture.max_norm=3",
    ]  # fmt: skip
    keys = [change.partition("=")[0] for change in changes]
    assert set(flatten(config().trainer.model_dump(), "trainer")) <= set(keys)
    changed = [run_id(config(change)) != run_id(config()) for change in changes]
    assert changed == [decides_result(key) for key in keys]


def test_data_counts_by_content_and_not_by_path(config):
    same, other = write_npz(Path("same.npz")), write_npz(Path("other.npz"), classes=2)
    assert run_id(config(f"dataset.path={same}")) == run_id(config())
    assert run_id(config(f"dataset.path={other}")) != run_id(config())


def test_the_source_of_a_users_own_target_counts(config):
    source = "def Mine():\n    return lambda lr, epoch, update: lr\n"
    overrides = ["schedule._target_=own_schedule.Mine", "~schedule.factor", "~schedule.floor"]
    ids = []
    for text in (source, source.replace("\n", "\r\n"), source.replace(": lr", ": lr / 2")):
        Path("own_schedule.py").write_bytes(text.encode())
        ids.append(run_id(config(*overrides)))
    assert ids[0] == ids[1] != ids[2]


def test_a_dumped_config_keeps_its_id(config):
    resolved = config(
        "+architecture.layers.1.dropout=0", "architecture.activation=pooled_rectifier"
    )
    assert run_id(RunConfig.parse(resolved.dump(exclude_unset=True))) == run_id(resolved)
