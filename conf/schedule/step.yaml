# Lower the learning rate by a fixed factor at regular intervals.
_target_: repro.optim.StepDecay
every: 20    # [ours] epochs
factor: 0.5  # [ours]
