# @package _global_
# Seconds: proves the plumbing and nothing else.
trainer:
  max_epochs: 2      # [ours]
  max_examples: 160  # [ours]
