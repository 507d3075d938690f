# Adadelta, which scales each update by the ratio of recent updates to recent gradients.
_target_: torch.optim.Adadelta
lr: 1        # [ours] Adadelta needs no learning rate, but a schedule scales this
rho: 0.95    # [ours]
eps: 1.0e-6  # [ours]
