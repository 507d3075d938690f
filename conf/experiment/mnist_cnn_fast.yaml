# @package _global_
# Table 2's net, trained on a tenth of the examples. Not the paper's recipe: see docs/techniques.md.
defaults:
  - override /dataset: mnist
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: mnist_cnn_fast
  - override /init: xavier
  - override /optimizer: mnist_cnn_fast
  - override /schedule: cosine
  - override /protocol: full_25
  - override /trainer: batch_128
