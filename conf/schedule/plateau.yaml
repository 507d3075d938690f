_target_: repro.optim.Plateau
patience: 15  # [ours] epochs; longer than the initial plateau of the CIFAR and SVHN recipes
factor: 0.5   # [ours]
