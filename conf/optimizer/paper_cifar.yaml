# SGD with rising momentum, as the authors trained the large CIFAR-10 net.
_target_: repro.optim.Momentum
lr: 0.17         # [code]
momentum: 0.5    # [code]
ramp:
  final: 0.6     # [code]
  start: 1       # [code]
  saturate: 250  # [code]
