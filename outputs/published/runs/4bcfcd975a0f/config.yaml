format: 1
seed: 0
output_dir: outputs/published
dataset:
  _target_: repro.data.cifar
  name: cifar10
  class_count: 10
  mirrors:
  - https://www.cs.toronto.edu/~kriz/
  archive: cifar-10-python.tar.gz
  files:
    train_1:
      name: data_batch_1
      md5: c99cafc152244af753f735de768cd75f
    train_2:
      name: data_batch_2
      md5: d4bba439e000b95fd0a9bffe97cbabec
    train_3:
      name: data_batch_3
      md5: 54ebc095f3ab1f0389bbae665268c751
    train_4:
      name: data_batch_4
      md5: 634d18415352ddfa80567beed471001a
    train_5:
      name: data_batch_5
      md5: 482c414d41f54cd18b22e5b47cb7c3cb
    test:
      name: test_batch
      md5: 40351d587109b95175f43aff81a1287e
    meta:
      name: batches.meta
      md5: 5ff9c542aee3614f3951f8cda6e48888
  official: d179877090bd3d75
  complete: f349782b765324a4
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
  activation: {}
  batch_norm: false
  batch_norm_affine: true
  dropout: 0.5
  input_dropout: 0.2
init:
  _target_: repro.nn.init.uniform
  range: 0.005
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
  kind: holdout
  patience: 100
trainer:
  batch_size: 128
  max_epochs: 100
  precision: bf16
  device: auto
  threads: 1
  fast: true
  score_test: true
  checkpoint_seconds: 300
wandb:
  mode: auto
  project: maxout-repro
  tags: []
origin:
  presets:
    budget: paper
    experiment: cifar10_small
    trainer: batch_128
    protocol: holdout
    schedule: paper_cifar_small
    optimizer: paper_cifar_small
    init: uniform
    architecture: maxout_cifar_small
    augment: none
    preprocess: gcn_zca
    split: cifar
    dataset: cifar10
    architecture.activation: maxout
  overrides:
  - experiment=cifar10_small
  - probes=[clean_error]
  - probes.clean_error.examples=10000
  - trainer.max_epochs=100
  - trainer.threads=1
  data: cifar10-folders
  sources: {}
