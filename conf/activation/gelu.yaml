# The Gaussian error linear unit: z times the normal distribution function of z.
pieces: 1
activation: {_target_: torch.nn.GELU}
