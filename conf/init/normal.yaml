_target_: repro.nn.init.normal
std: 0.01  # [ours]
