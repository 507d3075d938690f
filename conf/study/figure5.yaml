title: "Figure 5: dropout on CIFAR-10"
about: The training error is measured without dropout, on a fixed part of the training set.
seeds: 3
overrides: [experiment=cifar10_small, "probes=[clean_error]", probes.clean_error.examples=10000]
arms:
  dropout: {label: With dropout, epochs: 331}
  none:
    label: Without dropout
    overrides: [architecture.dropout=0, architecture.input_dropout=0]
    epochs: 169
claims:
  - id: figure5
    kind: band
    text: Dropout leaves under three quarters of the validation error
    arm: dropout
    measure: valid_error
    other: {arm: none}
    paper: 0.693  # [paper] digitised: 13.14% over 18.97%
    band: [null, 0.75]
columns:
  - {label: Best validation error, measure: valid_error}
  - {label: At epoch, measure: best_epoch, unit: number}
  - {label: The paper's, paper: {dropout: 0.1314, none: 0.1897}}
  - {label: Test error, measure: test_error}
  - {label: The authors' test error, paper: {dropout: 0.1405}}  # [code] from the recipe's notes
figures:
  figure5:
    caption: Validation and training error on CIFAR-10. The stars are the paper's best points.
    panels:
      - kind: lines
        x: {label: Examples seen, measure: examples, log: true}
        y: {label: Error, measure: valid/error, percent: true}
        lines:
          - {arm: dropout, label: "Validation, dropout", paper: {x: [9240000], y: [0.1314]}}
          - {arm: dropout, label: "Training, dropout", x: clean_error/examples, y: clean_error/error, style: dashed}
          - {arm: none, label: "Validation, no dropout", paper: {x: [2760000], y: [0.1897]}}
          - {arm: none, label: "Training, no dropout", x: clean_error/examples, y: clean_error/error, style: dashed}
budgets:
  quick:
    note: >-
      At this budget the net has a quarter of its width and half the dropout, and starts from ten
      times larger weights. It trains in batches of 32 for 30 epochs, over which its rate decays.
    seeds: 1
    overrides: [architecture.width=12, init.range=0.05, trainer.batch_size=32, trainer.max_epochs=30, schedule.saturate=30, probes.clean_error.examples=2000]
    arms: {dropout: [architecture.dropout=0.25]}
  smoke: {seeds: 1}
