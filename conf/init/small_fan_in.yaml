# Weights are drawn from N(0, 0.25 / fan_in). A table of features takes this by default.
_target_: repro.nn.init.by_fan_in
gain: 0.25  # [ours] maxout and dropout both amplify the signal, so Xavier's gain of 1 is too large
