# Keep the initial learning rate.
_target_: repro.optim.Constant
