# Each feature gets mean 0 and variance 1 over the training rows. A table takes this by default.
steps:
  - _target_: repro.data.StandardiseFeatures
