# The training error without dropout, by epoch.
clean_error:
  _target_: repro.probes.CleanError
  examples: null  # null uses the whole training set
  epochs: null
