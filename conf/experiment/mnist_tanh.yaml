# @package _global_
# The tanh net of Figures 7 and 8, which the paper does not describe.
defaults:
  - override /dataset: mnist
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: tanh_mlp
  - override /init: xavier
  - override /optimizer: mnist_tanh
  - override /schedule: paper_mnist_mlp
  - override /protocol: continue
  - override /trainer: batch_100
