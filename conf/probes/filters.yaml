# The first layer's filters.
filters:
  _target_: repro.probes.Filters
  units: 5  # [paper]
