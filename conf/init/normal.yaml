# Weights are drawn from a normal distribution with mean 0.
_target_: repro.nn.init.normal
std: 0.01  # [ours]
