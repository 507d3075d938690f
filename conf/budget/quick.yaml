# @package _global_
# Minutes on a laptop.
trainer:
  max_epochs: 10       # [ours]
  max_examples: 20000  # [ours]
