format: 1
seed: 1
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
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 0.9
    units: 48
    pieces: 2
    kernel_size: 8
    padding: 0
    pool_size: 4
    pool_stride: 2
    tied_bias: false
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 1.9365
    units: 48
    pieces: 2
    kernel_size: 8
    padding: 3
    pool_size: 4
    pool_stride: 2
    tied_bias: false
  - _target_: repro.nn.MaxoutConv2d
    max_norm: 1.9365
    units: 24
    pieces: 4
    kernel_size: 5
    padding: 3
    pool_size: 2
    pool_stride: 2
    tied_bias: false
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
  lr: 0.05
  l2: 0
  ramp:
    final: 0.7
    start: 1
    saturate: 250
  momentum: 0.5
schedule:
  _target_: repro.optim.ExponentialDecay
  factor: 1.00004
  floor: 1.0e-06
protocol:
  kind: continue
  patience: 100
  epochs: 500
  until: loss
  decay: false
trainer:
  batch_size: 128
  precision: bf16
  device: auto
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
    experiment: mnist_cnn
    trainer: batch_128
    protocol: continue_cnn
    schedule: paper_mnist_cnn
    optimizer: paper_mnist_cnn
    init: uniform
    architecture: maxout_mnist_cnn
    augment: none
    preprocess: unit_range
    split: mnist
    dataset: mnist
    architecture.activation: maxout
  overrides:
  - experiment=mnist_cnn
  - seed=1
  - trainer.precision=bf16
  data: mnist
  sources: {}
