_target_: repro.optim.Plateau
patience: 15  # [ours] epochs; longer than the colour recipes' flat start
factor: 0.5   # [ours]
