title: Random search against a grid
about: >-
  Nine trials each, of 3 epochs on 5,000 digits, over a learning rate from 1e-5 to 10 and weight
  decay from 1e-8 to 0.01. The grid takes the middle of each third of both ranges, on a log scale.
  How it fares depends on where those happen to fall.
seeds: 10
overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - architecture=plain_mlp
  - init=he
  - optimizer=momentum
  - schedule=constant
  - trainer.max_epochs=3
  - trainer.max_examples=5000
  - trainer.score_test=false
arms:
  random:
    label: Random
    trials: 9
    draw:
      - optimizer.lr=tag(log, interval(1e-5, 10))
      - optimizer.l2=tag(log, interval(1e-8, 1e-2))
  grid:
    label: Grid
    vary:  # in an order that tries each learning rate early
      optimizer.lr: [0.0001, 0.01, 1, 0.0001, 0.01, 1, 0.0001, 0.01, 1]
      optimizer.l2: [1.0e-7, 1.0e-5, 0.001, 1.0e-5, 0.001, 1.0e-7, 0.001, 1.0e-7, 1.0e-5]
claims:
  - {id: random_search, source: technique, kind: less, text: At equal cost random trials find a lower validation error, arm: random, measure: valid_error, other: {arm: grid}}
figures:
  random_search:
    caption: The best validation error so far. A grid of nine tries only three learning rates.
    panels:
      - kind: lines
        x: {label: Trials, measure: trial}
        y: {label: Best validation error, measure: valid_error, percent: true, log: true}
        lines: [{arm: random, lowest_so_far: true}, {arm: grid, lowest_so_far: true}]
budgets:
  smoke: {seeds: 1}
