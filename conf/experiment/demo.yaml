# @package _global_
# What `make` trains: a small maxout CNN that learns the embedded digits in seconds. Not the paper's.
defaults:
  - override /dataset: mnist_sample
  - override /split: mnist
  - override /preprocess: unit_range
  - override /augment: none
  - override /architecture: demo
  - override /init: xavier
  - override /optimizer: demo
  - override /schedule: demo
  - override /protocol: holdout
  - override /trainer: demo
