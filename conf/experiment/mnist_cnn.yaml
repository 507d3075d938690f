# @package _global_
# Table 2: MNIST with convolutions.
defaults:
  - override /dataset: mnist
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: maxout_mnist_cnn
  - override /optimizer: paper_mnist_cnn
  - override /schedule: paper_mnist_cnn
  - override /protocol: continue_cnn
  - override /trainer: batch_128
