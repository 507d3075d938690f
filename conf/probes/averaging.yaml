# Compare averages of sampled sub-networks with weight scaling at test time.
averaging:
  _target_: repro.probes.Averaging
  counts: [1, 5, 10, 50, 100, 500, 1000]  # [paper]
  part: test  # [paper] the set to measure on: test or valid
