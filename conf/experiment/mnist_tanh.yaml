# @package _global_
# The tanh MLP that Figures 7 and 8 compare with maxout.
# The tanh net of Figures 7 and 8, which the paper does not describe. It keeps Table 1's learning
# rate, which did better on validation data than 0.03 over 50 epochs, and than 0.27 over 125.
defaults:
  - override /dataset: mnist
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: tanh_mlp
  - override /init: xavier
  - override /optimizer: paper_mnist_mlp
  - override /schedule: paper_mnist_mlp
  - override /protocol: continue
  - override /trainer: batch_100
