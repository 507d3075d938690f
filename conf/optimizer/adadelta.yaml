_target_: torch.optim.Adadelta
lr: 1        # [ours] the method has no rate; this is what a schedule scales
rho: 0.95    # [ours]
eps: 1.0e-6  # [ours]
