format: 1
seed: 3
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
  - _target_: repro.data.Scale
    divisor: 255
architecture:
  layers:
  - _target_: repro.nn.Maxout
    max_norm: 1.9365
    units: 240
    pieces: 5
  - _target_: repro.nn.Maxout
    max_norm: 1.9365
    units: 240
    pieces: 5
  - _target_: torch.nn.Linear
    max_norm: 1.9365
  width: 8
  pieces: 2
  activation: {}
  batch_norm: false
  batch_norm_affine: true
  dropout: 0.2
  input_dropout: 0.2
init:
  _target_: repro.nn.init.uniform
  range: 0.3
optimizer:
  _target_: torch.optim.Adam
  lr: 0.001
  l2: 0
  betas:
  - 0.9
  - 0.999
  eps: 1.0e-08
  fused: true
schedule:
  _target_: repro.optim.ExponentialDecay
  factor: 1.000004
  floor: 1.0e-06
protocol:
  kind: retrain
  patience: 100
  epochs: 1000
  until: same_epochs
trainer:
  batch_size: 32
  max_epochs: 3
  precision: fp32
  device: cpu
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
    trainer: batch_100
    protocol: retrain_epochs
    schedule: paper_mnist_mlp
    optimizer: adam
    init: uniform
    architecture: maxout_mlp
    augment: none
    preprocess: unit_range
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
  - seed=3
  - protocol=retrain_epochs
  - optimizer=adam
  data: content-cccb7a0c0931b905
  sources: {}
