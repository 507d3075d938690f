# The pieces that never win.
unused_filters:
  _target_: repro.probes.UnusedFilters
  examples: 40000  # [code]
