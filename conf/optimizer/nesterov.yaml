# SGD with Nesterov momentum.
_target_: torch.optim.SGD
lr: 0.04       # [ours]
momentum: 0.9  # [ours]
nesterov: true
fused: true
