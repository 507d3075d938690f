# The share of hidden outputs at 0, by epoch.
saturation:
  _target_: repro.probes.Saturation
  examples: 5000  # [ours]
  epochs: 100     # [ours] as for the sign changes
