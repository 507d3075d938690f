# Multiply the learning rate by exp(-k t).
_target_: repro.optim.Exponential
k: 0.02     # [ours]
per: epoch  # or update
