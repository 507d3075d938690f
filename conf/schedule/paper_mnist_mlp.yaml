# The authors' exponential decay for the MNIST MLP.
_target_: repro.optim.ExponentialDecay
factor: 1.000004  # [code] divides the learning rate after every update
floor: 1.0e-6     # [code]
