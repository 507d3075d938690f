# How often the first layer's outputs cross 0, by epoch.
sign_changes:
  _target_: repro.probes.SignChanges
  examples: 5000  # [ours] the paper takes the whole training set
  start: 20       # [paper]
  epochs: 100     # [paper]
