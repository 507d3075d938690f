# @package _global_
# A smoke test, which takes seconds. It shows that the code runs, and its results mean nothing.
trainer:
  max_epochs: 2      # [ours]
  max_examples: 160  # [ours]
