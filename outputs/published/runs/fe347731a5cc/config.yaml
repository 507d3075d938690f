format: 1
seed: 2
name: maxout_today-swiglu-seed2
output_dir: outputs/published
dataset:
  _target_: repro.data.idx
  name: mnist
  classes:
  - '0'
  - '1'
  - '2'
  - '3'
  - '4'
  - '5'
  - '6'
  - '7'
  - '8'
  - '9'
  mirrors:
  - https://ossci-datasets.s3.amazonaws.com/mnist/
  - https://storage.googleapis.com/cvdf-datasets/mnist/
  files:
    train_images:
      name: train-images-idx3-ubyte.gz
      md5: 6bbc9ace898e44ae57da46a324031adb
    train_labels:
      name: train-labels-idx1-ubyte.gz
      md5: a25bea736e30d166cdddb491f175f624
    test_images:
      name: t10k-images-idx3-ubyte.gz
      md5: 2646ac647ad5339dbf082846283269ea
    test_labels:
      name: t10k-labels-idx1-ubyte.gz
      md5: 27ae3e4e09519cfbb04c329615203637
  lookalike: f4a8712d7a061bf5bd6d2ca38dc4d50a
  official: 3d52645efacf732a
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
  activation:
    pieces: 2
    gate:
      _target_: torch.nn.SiLU
  widen: weights
  batch_norm: false
  batch_norm_affine: true
  dropout: 0.25
  input_dropout: 0.2
init:
  _target_: repro.nn.init.by_fan_in
  gain: 1
optimizer:
  _target_: repro.optim.AdamW
  lr: 0.001
  l2: 0
  betas:
  - 0.9
  - 0.999
  eps: 1.0e-08
  weight_decay: 0.01
schedule:
  _target_: repro.optim.Cosine
  warmup: 100
  factor: 0.01
protocol:
  kind: holdout
  patience: 100
trainer:
  batch_size: 100
  max_epochs: 40
  precision: bf16
  device: auto
  threads: 1
  fast: true
  score_test: true
  checkpoint_seconds: 300
wandb:
  mode: auto
  project: maxout-repro
  group: maxout_today
  job_type: swiglu
  tags: []
origin:
  presets:
    budget: paper
    experiment: mnist_mlp
    trainer: batch_100
    protocol: holdout
    schedule: cosine
    optimizer: adamw
    init: xavier
    architecture: maxout_mlp
    augment: none
    preprocess: unit_range
    split: mnist
    dataset: mnist
    architecture.activation: swiglu
  overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - optimizer=adamw
  - schedule=cosine
  - init=xavier
  - trainer.max_epochs=40
  - architecture.activation=swiglu
  - architecture.widen=weights
  - architecture.dropout=0.25
  - architecture.input_dropout=0.2
  - optimizer.lr=0.001
  - seed=2
  data: mnist
  sources: {}
