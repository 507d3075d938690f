_target_: torch.optim.SGD
lr: 0.2  # [ours]
fused: true
