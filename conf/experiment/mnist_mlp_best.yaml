# @package _global_
# Table 1's net with adversarial training. Not the paper's recipe: see docs/techniques.md.
defaults:
  - override /dataset: mnist
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: mnist_mlp_best
  - override /init: mnist_mlp_fast
  - override /loss: mnist_mlp_best
  - override /optimizer: mnist_mlp_fast
  - override /schedule: cosine
  - override /protocol: full_50
  - override /trainer: batch_100
