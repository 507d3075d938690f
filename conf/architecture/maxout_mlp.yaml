# The permutation-invariant MNIST net. Its shape is from the [paper], every number from the [code].
dropout: 0.5        # [code]
input_dropout: 0.2  # [code]
layers:
  - {_target_: repro.nn.Maxout, units: 240, pieces: 5, max_norm: 1.9365}  # [code]
  - {_target_: repro.nn.Maxout, units: 240, pieces: 5, max_norm: 1.9365}  # [code]
  - {_target_: torch.nn.Linear, max_norm: 1.9365}                         # [code]
