# Plain SGD, without momentum.
_target_: torch.optim.SGD
lr: 0.4  # [ours]
fused: true
