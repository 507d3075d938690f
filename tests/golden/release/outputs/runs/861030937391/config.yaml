format: 1
seed: 0
output_dir: outputs
dataset:
  _target_: repro.data.custom
  name: custom
  path: small.npz
  test_share: 0.2
split:
  valid: 10000
  of: 60000
preprocess:
  steps:
  - _target_: repro.data.GlobalContrast
    length: 55
  - _target_: repro.data.ZCA
    bias: 0.1
architecture:
  layers:
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 0.9
    lr_scale: 0.05
    units: 64
    pieces: 2
    kernel_size: 5
    padding: 4
    pool_size: 3
    pool_stride: 2
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 1.9365
    lr_scale: 0.05
    units: 128
    pieces: 2
    kernel_size: 5
    padding: 3
    pool_size: 3
    pool_stride: 2
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 1.9365
    lr_scale: 0.05
    units: 128
    pieces: 2
    kernel_size: 5
    padding: 3
    pool_size: 3
    pool_stride: 2
  - _target_: repro.nn.Maxout
    max_norm: 1.9
    units: 400
    pieces: 5
  - _target_: torch.nn.Linear
    max_norm: 1.9365
  depth: 2
  width: 2
  pieces: 2
  activation: {}
  batch_norm: true
  batch_norm_affine: true
  dropout: 0.2
  input_dropout: 0.2
init:
  _target_: repro.nn.init.uniform
  range: 0.03
optimizer:
  _target_: repro.optim.Momentum
  lr: 0.1
  l2: 0
  ramp:
    final: 0.7
    start: 1
    saturate: 250
  momentum: 0.5
schedule:
  _target_: repro.optim.ExponentialDecay
  factor: 1.000004
  floor: 1.0e-06
protocol:
  kind: continue
  patience: 100
  epochs: 500
  until: dropout_loss
  decay: true
trainer:
  batch_size: 32
  max_epochs: 3
  precision: fp32
  device: cpu
  threads: 1
  fast: false
  score_test: true
  checkpoint_seconds: 300
wandb:
  mode: auto
  project: maxout-repro
  tags: []
origin:
  presets:
    budget: paper
    trainer: batch_100
    protocol: continue
    schedule: paper_mnist_mlp
    optimizer: paper_mnist_mlp
    init: uniform
    architecture: maxout_svhn
    augment: none
    preprocess: gcn_zca
    split: mnist
    dataset: custom
    architecture.activation: maxout
  overrides:
  - trainer.device=cpu
  - trainer.precision=fp32
  - trainer.threads=1
  - dataset=custom
  - dataset.path=small.npz
  - trainer.max_epochs=3
  - trainer.batch_size=32
  - architecture.width=8
  - architecture.pieces=2
  - architecture.dropout=0.2
  - init.range=0.3
  - trainer.fast=false
  - architecture=maxout_svhn
  - architecture.depth=2
  - architecture.batch_norm=true
  - architecture.width=2
  - preprocess=gcn_zca
  - init.range=0.03
  data: content-cccb7a0c0931b905
  sources: {}
