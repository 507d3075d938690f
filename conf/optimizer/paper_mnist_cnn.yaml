# SGD with rising momentum, as the authors trained the MNIST CNN.
_target_: repro.optim.Momentum
lr: 0.05         # [code]
momentum: 0.5    # [code]
ramp:
  final: 0.7     # [code]
  start: 1       # [code]
  saturate: 250  # [code]
