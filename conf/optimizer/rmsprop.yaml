# RMSprop, which scales each update by the root mean square of recent gradients.
_target_: torch.optim.RMSprop
lr: 0.0005   # [ours]
alpha: 0.9   # [ours]
eps: 1.0e-8  # [ours]
