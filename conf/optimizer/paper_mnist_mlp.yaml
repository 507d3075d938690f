# SGD with rising momentum, as the authors trained the MNIST MLP.
_target_: repro.optim.Momentum
lr: 0.1          # [code]
momentum: 0.5    # [code]
ramp:
  final: 0.7     # [code]
  start: 1       # [code]
  saturate: 250  # [code]
