# Adagrad, which scales each update by the root of the summed squared gradients.
_target_: torch.optim.Adagrad
lr: 0.01     # [ours]
eps: 1.0e-8  # [ours]
