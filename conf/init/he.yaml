# He initialisation: weights are drawn from N(0, 2 / fan_in).
_target_: repro.nn.init.by_fan_in
gain: 2
