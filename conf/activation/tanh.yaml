# The hyperbolic tangent.
pieces: 1
activation: {_target_: torch.nn.Tanh}
