title: The fast MLP recipe
about: >-
  Table 1's net with another initialisation, optimizer, schedule and dropout, all chosen on
  validation data. It stands beside the paper's recipe, not in its place.
seeds: 5
arms:
  fast: {label: Fast MLP, overrides: [experiment=mnist_mlp_fast]}
claims:
  - id: mnist_mlp_fast
    source: ours
    kind: number
    text: Table 1's net from 2 million examples, by our recipe
    arm: fast
    paper: 0.0094
    test_examples: 10000
columns:
  - {label: Examples seen, measure: examples_seen, unit: number}
  - {label: Test error, measure: test_error}
figures:
  mnist_mlp_fast:
    caption: The running training error, with dropout. All 60,000 examples are used for training, so there is no validation set.
    panels:
      - kind: lines
        x: {label: Examples seen, measure: examples}
        y: {label: Training error, measure: train/error, percent: true, log: true}
