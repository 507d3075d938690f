# Averages of sampled sub-networks against the pass with halved weights.
averaging:
  _target_: repro.probes.Averaging
  counts: [1, 5, 10, 50, 100, 500, 1000]  # [paper]
  part: test  # [paper] or valid
