title: The fast CNN recipe
about: >-
  Table 2's net with another initialisation, optimizer, schedule and dropout, all chosen on
  validation data. It stands beside the paper's recipe, not in its place.
seeds: 3
arms:
  fast: {label: Fast CNN, overrides: [experiment=mnist_cnn_fast]}
claims:
  - id: mnist_cnn_fast
    source: ours
    kind: number
    text: Table 2's net from 1.5 million examples, by our recipe
    arm: fast
    paper: 0.0045
    test_examples: 10000
columns:
  - {label: Examples seen, measure: examples_seen, unit: number}
  - {label: Test error, measure: test_error}
figures:
  mnist_cnn_fast:
    caption: The running training error, with dropout. All 60,000 examples are used for training, so there is no validation set.
    panels:
      - kind: lines
        x: {label: Examples seen, measure: examples}
        y: {label: Training error, measure: train/error, percent: true, log: true}
