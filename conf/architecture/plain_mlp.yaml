# A textbook net, with no dropout and no max-norm constraint. Every number is [ours].
activation: relu
layers:
  - {_target_: repro.nn.Maxout, units: 100, pieces: 2}
  - {_target_: repro.nn.Maxout, units: 100, pieces: 2}
  - {_target_: torch.nn.Linear}
