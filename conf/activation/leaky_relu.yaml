pieces: 1
activation: {_target_: torch.nn.LeakyReLU, negative_slope: 0.1}
