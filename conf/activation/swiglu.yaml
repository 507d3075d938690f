# A gated linear unit: the SiLU of one linear piece, times another piece.
pieces: 2
gate: {_target_: torch.nn.SiLU}
