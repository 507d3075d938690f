# A rectifier with a small slope below 0.
pieces: 1
activation: {_target_: torch.nn.LeakyReLU, negative_slope: 0.1}
