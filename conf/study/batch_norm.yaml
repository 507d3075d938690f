title: Batch normalisation
about: >-
  Six layers of 100 rectifiers with no dropout or max-norm constraint, for 3 epochs of plain SGD on
  5,000 digits. A run counts as trained under 20% validation error. A diverged run leaves a gap in
  the figure.
seeds: 5
overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - architecture=plain_mlp
  - architecture.depth=6
  - init=normal
  - optimizer=sgd
  - optimizer.lr=0.2
  - schedule=constant
  - trainer.max_epochs=3
  - trainer.max_examples=5000
  - trainer.score_test=false
arms:
  scales: {label: Plain, vary: &scales {init.std: [0.001, 0.01, 0.03, 0.1, 0.3]}}
  scales_normalised: {label: Normalised, overrides: [architecture.batch_norm=true], vary: *scales}
  rates: {label: Plain, overrides: [init.std=0.1], vary: &rates {optimizer.lr: [0.006, 0.04, 0.2, 1, 5]}}
  rates_normalised: {label: Normalised, overrides: [init.std=0.1, architecture.batch_norm=true], vary: *rates}
claims:
  - {id: batch_norm_scales, source: technique, kind: less, text: Fewer initial weight scales work without batch normalisation, quantity: difference in the share of scales that work, arm: scales, measure: valid_error, share_under: 0.2, other: {arm: scales_normalised, share_under: 0.2}}
  - {id: batch_norm_rates, source: technique, kind: less, text: Fewer learning rates work without batch normalisation, quantity: difference in the share of learning rates that work, arm: rates, measure: valid_error, share_under: 0.2, other: {arm: rates_normalised, share_under: 0.2}}
figures:
  batch_norm:
    caption: A deep net with and without batch normalisation.
    panels:
      - kind: lines
        title: At a learning rate of 0.2
        x: {label: Deviation of the initial weights, measure: init.std, log: true}
        y: &y {label: Validation error, measure: valid_error, percent: true, limits: [0, 1]}
        lines: [{arm: scales}, {arm: scales_normalised}]
      - kind: lines
        title: From a deviation of 0.1
        x: {label: Learning rate, measure: optimizer.lr, log: true}
        y: *y
        lines: [{arm: rates, colour: 0}, {arm: rates_normalised, colour: 1}]
budgets:
  smoke: {seeds: 1}
