format: 1
seed: 1
name: optimizers-rmsprop-seed1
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
    units: 100
    pieces: 2
  - _target_: repro.nn.Maxout
    units: 100
    pieces: 2
  - _target_: torch.nn.Linear
  activation: {}
  batch_norm: false
  batch_norm_affine: true
  dropout: 0
  input_dropout: 0
init:
  _target_: repro.nn.init.by_fan_in
  gain: 1
optimizer:
  _target_: torch.optim.RMSprop
  lr: 0.001
  l2: 0
  alpha: 0.9
  eps: 1.0e-08
schedule:
  _target_: repro.optim.Constant
protocol:
  kind: holdout
  patience: 100
trainer:
  batch_size: 100
  max_epochs: 5
  max_examples: 5000
  precision: bf16
  device: auto
  fast: true
  score_test: true
  checkpoint_seconds: 300
wandb:
  mode: auto
  project: maxout-repro
  group: optimizers
  job_type: rmsprop
  tags: []
origin:
  presets:
    budget: paper
    experiment: mnist_mlp
    trainer: batch_100
    protocol: holdout
    schedule: constant
    optimizer: rmsprop
    init: xavier
    architecture: plain_mlp
    augment: none
    preprocess: unit_range
    split: mnist
    dataset: mnist
    architecture.activation: maxout
  overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - architecture=plain_mlp
  - architecture.activation=maxout
  - init=xavier
  - schedule=constant
  - trainer.max_epochs=5
  - trainer.max_examples=5000
  - optimizer=rmsprop
  - optimizer.lr=0.001
  - seed=1
  data: mnist
  sources: {}
