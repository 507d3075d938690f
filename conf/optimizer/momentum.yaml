# SGD with constant momentum.
_target_: repro.optim.Momentum
lr: 0.04       # [ours]
momentum: 0.9  # [ours]
