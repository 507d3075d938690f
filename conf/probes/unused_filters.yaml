# Count the pieces that are never their unit's maximum.
unused_filters:
  _target_: repro.probes.UnusedFilters
  examples: 40000  # [code]
