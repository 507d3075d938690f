# The exponential linear unit.
pieces: 1
activation: {_target_: torch.nn.ELU}
