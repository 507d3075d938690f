# Adam, with its usual settings.
_target_: torch.optim.Adam
lr: 0.001            # [ours]
betas: [0.9, 0.999]  # [ours]
eps: 1.0e-8          # [ours]
fused: true
