# Lower the learning rate whenever the validation loss stops falling.
_target_: repro.optim.Plateau
patience: 15  # [ours] epochs; longer than the initial plateau of the CIFAR and SVHN recipes
factor: 0.5   # [ours]
