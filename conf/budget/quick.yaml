# @package _global_
# A short version of each run, which takes minutes on a laptop.
trainer:
  max_epochs: 10       # [ours]
  max_examples: 20000  # [ours]
