# The authors' exponential decay for the MNIST CNN.
_target_: repro.optim.ExponentialDecay
factor: 1.00004   # [code] divides the learning rate after every update
floor: 1.0e-6     # [code]
