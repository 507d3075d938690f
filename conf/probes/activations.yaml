# A histogram of the hidden units' outputs.
activations:
  _target_: repro.probes.Activations
  examples: 100  # [code]
  bins: 100      # [ours]
  low: -4        # [paper]
  high: 6        # [paper]
