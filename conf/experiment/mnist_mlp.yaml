# @package _global_
# Table 1: permutation-invariant MNIST.
defaults:
  - override /dataset: mnist
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: maxout_mlp
  - override /optimizer: paper_mnist_mlp
  - override /schedule: paper_mnist_mlp
  - override /protocol: continue
  - override /trainer: batch_100
