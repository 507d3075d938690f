# The logistic sigmoid.
pieces: 1
activation: {_target_: torch.nn.Sigmoid}
