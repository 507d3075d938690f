# The gradient's variance over dropout masks, by epoch.
gradient_variance:
  _target_: repro.probes.GradientVariance
  examples: 100  # [code]
  masks: 10      # [code]
  epochs: null
