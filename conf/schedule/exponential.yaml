_target_: repro.optim.Exponential
k: 0.02     # [ours]
per: epoch  # or update
