# @package _global_
# Table 4. No recipe was released; the first author's files of February 2013 point to this one.
defaults:
  - override /dataset: cifar100
  - override /split: cifar
  - override /preprocess: gcn_zca
  - override /augment: none
  - override /architecture: maxout_cifar_small
  - override /optimizer: paper_cifar_small
  - override /schedule: paper_cifar_small
  - override /protocol: retrain
  - override /trainer: batch_128
