# Data whose examples are rows of features, such as a table, takes these options in place of the
# defaults in config.yaml, which suit images. docs/tables.md gives the reasons.
options:
  preprocess: per_feature
  init: small_fan_in
  optimizer: features

# A few validation rows reach their lowest error by luck, long before the network is trained.
fewest_to_stop_early: 50  # [ours] validation rows
with_fewer:
  protocol: full
