# Weights are drawn uniformly from a small range around 0, as in the authors' code.
_target_: repro.nn.init.uniform
range: 0.005  # [code] in every layer of every recipe; biases start at 0
