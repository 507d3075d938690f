format: 1
seed: 7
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
  activation: {}
  batch_norm: false
  batch_norm_affine: true
  dropout: 0.5
  input_dropout: 0.2
init:
  _target_: repro.nn.init.uniform
  range: 0.005
loss:
  _target_: repro.nn.losses.Adversarial
  epsilon: 0.25
  alpha: 0.5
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
  batch_size: 100
  precision: fp32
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
    experiment: mnist_mlp
    trainer: batch_100
    protocol: continue
    schedule: paper_mnist_mlp
    optimizer: paper_mnist_mlp
    loss: adversarial
    init: uniform
    architecture: maxout_mlp
    augment: none
    preprocess: unit_range
    split: mnist
    dataset: mnist
    architecture.activation: maxout
  overrides:
  - experiment=mnist_mlp
  - probes=[attack]
  - trainer.precision=fp32
  - trainer.threads=1
  - loss=adversarial
  - seed=7
  data: mnist
  sources: {}
