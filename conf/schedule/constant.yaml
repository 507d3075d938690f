_target_: repro.optim.Constant
