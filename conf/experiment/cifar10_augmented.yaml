# @package _global_
# Table 3, with translations and flips.
defaults:
  - override /dataset: cifar10
  - override /split: cifar
  - override /preprocess: gcn_zca
  - override /augment: window_flip
  - override /architecture: maxout_cifar_large
  - override /optimizer: paper_cifar_augmented
  - override /schedule: paper_cifar
  - override /protocol: retrain_epochs
  - override /trainer: batch_128
