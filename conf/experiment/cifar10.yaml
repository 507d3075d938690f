# @package _global_
# Table 3, without augmentation.
defaults:
  - override /dataset: cifar10
  - override /split: cifar
  - override /preprocess: gcn_zca
  - override /augment: none
  - override /architecture: maxout_cifar_large
  - override /optimizer: paper_cifar
  - override /schedule: paper_cifar
  - override /protocol: retrain
  - override /trainer: batch_128
