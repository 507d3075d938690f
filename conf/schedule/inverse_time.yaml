_target_: repro.optim.InverseTime
k: 0.05     # [ours]
per: epoch  # or update
