# @package _global_
# Table 5.
defaults:
  - override /dataset: svhn
  - override /split: svhn
  - override /preprocess: gcn_lcn
  - override /augment: none
  - override /architecture: maxout_svhn
  - override /optimizer: paper_svhn
  - override /schedule: paper_svhn
  - override /protocol: finetune
  - override /trainer: batch_128
