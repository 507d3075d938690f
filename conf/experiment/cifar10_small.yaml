# @package _global_
# Figure 5's CIFAR-10 recipe, and that of the paper's first version.
defaults:
  - override /dataset: cifar10
  - override /split: cifar
  - override /preprocess: gcn_zca
  - override /augment: none
  - override /architecture: maxout_cifar_small
  - override /optimizer: paper_cifar_small
  - override /schedule: paper_cifar_small
  - override /protocol: holdout
  - override /trainer: batch_128
