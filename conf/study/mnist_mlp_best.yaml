title: The best MLP recipe
about: >-
  Table 1's net with adversarial training, less dropout, and the fast MLP recipe's initialisation,
  optimizer and schedule, all chosen on validation data. Like Table 1's recipe, it makes no use of
  the order of the pixels. It stands beside the paper's recipe, not in its place.
seeds: 5
arms:
  best: {label: Best MLP, overrides: [experiment=mnist_mlp_best]}
claims:
  - id: mnist_mlp_best
    source: ours
    kind: band
    text: Table 1's net beats the paper's error from 3 million examples, by our recipe
    arm: best
    paper: 0.0094
    band: [null, 0.0094]
columns:
  - {label: Examples seen, measure: examples_seen, unit: number}
  - {label: Test error, measure: test_error}
figures:
  mnist_mlp_best:
    caption: The running training error on the unchanged digits, with dropout. All 60,000 examples are used for training, so there is no validation set.
    panels:
      - kind: lines
        x: {label: Examples seen, measure: examples}
        y: {label: Training error, measure: train/error, percent: true, log: true}
