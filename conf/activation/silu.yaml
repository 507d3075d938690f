# The sigmoid linear unit, or swish: z times sigmoid(z).
pieces: 1
activation: {_target_: torch.nn.SiLU}
