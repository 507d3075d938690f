pieces: 1
activation: {_target_: torch.nn.ELU}
