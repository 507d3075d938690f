# Divide the learning rate by 1 + k t.
_target_: repro.optim.InverseTime
k: 0.05     # [ours]
per: epoch  # or update
