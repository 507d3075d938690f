title: The rectifier MLP's learning rate
about: >-
  This search chooses the learning rate for table1_rectifier, by the best validation error of one
  seed. It makes no claim, and does not score the test set.
seeds: 1
overrides:
  - experiment=mnist_mlp
  - architecture.activation=relu
  - architecture.widen=filters
  - protocol=holdout
  - trainer.score_test=false
arms:  # [ours] about the maxout net's 0.1
  lr_0_01: {label: Learning rate 0.01, overrides: [optimizer.lr=0.01], epochs: 700}
  lr_0_03: {label: Learning rate 0.03, overrides: [optimizer.lr=0.03], epochs: 350}
  lr_0_1: {label: Learning rate 0.1, overrides: [optimizer.lr=0.1], epochs: 250}
  lr_0_3: {label: Learning rate 0.3, overrides: [optimizer.lr=0.3], epochs: 150}
columns:
  - {label: Best validation error, measure: valid_error}
  - {label: At epoch, measure: best_epoch, unit: number}
figures:
  table1_rectifier_search:
    caption: The rectifier MLP's validation error for each learning rate, by epoch and at its best.
    panels:
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
      - kind: dots
        x: {label: Best validation error, percent: true}
        dots:
          - {label: "0.01", arm: lr_0_01, measure: valid_error}
          - {label: "0.03", arm: lr_0_03, measure: valid_error}
          - {label: "0.1", arm: lr_0_1, measure: valid_error}
          - {label: "0.3", arm: lr_0_3, measure: valid_error}
