# SGD with rising momentum, as the authors trained on CIFAR-10 with augmentation.
_target_: repro.optim.Momentum
lr: 0.17         # [code]
momentum: 0.5    # [code]
ramp:
  final: 0.65    # [code]
  start: 1       # [code]
  saturate: 250  # [code]
