title: Schedules
about: >-
  Two layers of 100 maxout units with dropout, for 20 epochs on 5,000 digits, from a high learning
  rate. Each decay is set to take effect within that time.
seeds: 5
overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - architecture.width=100
  - architecture.pieces=2
  - init=xavier
  - optimizer=momentum
  - optimizer.lr=0.1
  - trainer.max_epochs=20
  - trainer.max_examples=5000
arms:
  constant: {label: Constant, overrides: [schedule=constant]}
  step: {label: Step, overrides: [schedule=step, schedule.every=5, schedule.factor=0.3]}
  plateau: {label: Plateau, overrides: [schedule=plateau, schedule.patience=2, schedule.factor=0.3]}
  exponential: {label: Exponential, overrides: [schedule=exponential, schedule.k=0.15]}
  inverse_time: {label: Inverse time, overrides: [schedule=inverse_time, schedule.k=0.5]}
  linear: {label: Linear, overrides: [schedule=linear, schedule.saturate=20]}
  cosine: {label: Cosine, overrides: [schedule=cosine]}
claims:
  - {id: schedules_step, source: technique, kind: less, text: Lowering the learning rate in steps beats keeping it constant, arm: step, other: {arm: constant}}
  - {id: schedules_cosine, source: technique, kind: less, text: Cosine annealing beats a constant learning rate, arm: cosine, other: {arm: constant}}
  - {id: schedules_shape, source: technique, kind: band, text: "The shape matters little: cosine and linear do about equally well", arm: cosine, other: {arm: linear}, band: equal, unit: number}
columns:
  - {label: Validation error, measure: valid_error}
  - {label: Test error, measure: test_error}
figures:
  schedules:
    caption: Each schedule's learning rate at the end of each epoch, and what it does to the same net.
    panels:
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Learning rate, measure: lr}
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
budgets:
  smoke: {seeds: 1}
