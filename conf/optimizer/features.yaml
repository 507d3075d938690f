# The MNIST MLP's optimizer at a lower learning rate. A table of features takes this by default.
_target_: repro.optim.Momentum
lr: 0.03         # [ours] at 0.1, early stopping on a small validation set picks a lucky epoch
momentum: 0.5    # [code]
ramp:
  final: 0.7     # [code]
  start: 1       # [code]
  saturate: 250  # [code]
