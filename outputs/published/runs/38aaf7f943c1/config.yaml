format: 1
seed: 0
name: table4-maxout-seed0
output_dir: outputs/published
dataset:
  _target_: repro.data.cifar
  name: cifar100
  class_count: 100
  mirrors:
  - https://www.cs.toronto.edu/~kriz/
  archive: cifar-100-python.tar.gz
  files:
    train:
      name: train
      md5: 16019d7e3df5f24257cddd939b257f8d
    test:
      name: test
      md5: f0ef6b0ae62326f3e7ffdfab6717acfc
    meta:
      name: meta
      md5: 7973b15100ade9c7d40fb424638fde48
  official: e7806eb30239cf58
  complete: 6884dd82533457cb
split:
  valid: 10000
  of: 50000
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
    units: 48
    pieces: 2
    kernel_size: 8
    padding: 4
    pool_size: 4
    pool_stride: 2
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 1.9365
    lr_scale: 0.05
    units: 128
    pieces: 2
    kernel_size: 8
    padding: 3
    pool_size: 4
    pool_stride: 2
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 1.9365
    lr_scale: 0.05
    units: 128
    pieces: 2
    kernel_size: 5
    padding: 3
    pool_size: 2
    pool_stride: 2
  - _target_: repro.nn.Maxout
    max_norm: 1.9
    units: 240
    pieces: 5
  - _target_: torch.nn.Linear
    max_norm: 1.9365
  width: 12
  activation: {}
  batch_norm: false
  batch_norm_affine: true
  dropout: 0.25
  input_dropout: 0.2
init:
  _target_: repro.nn.init.uniform
  range: 0.05
optimizer:
  _target_: repro.optim.Momentum
  lr: 0.1
  l2: 0
  ramp:
    final: 0.6
    start: 1
    saturate: 250
  momentum: 0.5
schedule:
  _target_: repro.optim.LinearDecay
  start: 1
  saturate: 250
  factor: 0.01
protocol:
  kind: retrain
  patience: 100
  epochs: 1000
  until: loss
trainer:
  batch_size: 32
  max_epochs: 10
  max_examples: 20000
  precision: bf16
  device: auto
  fast: true
  score_test: true
  checkpoint_seconds: 300
wandb:
  mode: auto
  project: maxout-repro
  group: table4-quick-f239
  job_type: maxout
  tags: []
origin:
  presets:
    budget: quick
    experiment: cifar100
    trainer: batch_128
    protocol: retrain
    schedule: paper_cifar_small
    optimizer: paper_cifar_small
    init: uniform
    architecture: maxout_cifar_small
    augment: none
    preprocess: gcn_zca
    split: cifar
    dataset: cifar100
    architecture.activation: maxout
  overrides:
  - experiment=cifar100
  - seed=0
  - architecture=maxout_cifar_small
  - architecture.width=12
  - init.range=0.05
  - trainer.batch_size=32
  - architecture.dropout=0.25
  - budget=quick
  data: cifar100-folders
  sources: {}
