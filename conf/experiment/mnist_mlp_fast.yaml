# @package _global_
# Table 1's net, trained on a tenth of the examples. Not the paper's recipe: see docs/techniques.md.
defaults:
  - override /dataset: mnist
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: mnist_mlp_fast
  - override /init: mnist_mlp_fast
  - override /optimizer: mnist_mlp_fast
  - override /schedule: cosine
  - override /protocol: full_33
  - override /trainer: batch_100
