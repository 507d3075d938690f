# @package _global_
# The whole protocol, on all the data.
trainer:
  max_epochs: null
  max_examples: null
