title: Maxout against ReLU, GELU and SwiGLU, on MNIST
about: >-
  Table 1's MLP with each activation, widened to about the same number of parameters. Every arm
  trains on 2 million examples with AdamW and a cosine schedule, and each seed's learning rate is
  the best of the same three on validation data. Only maxout and ReLU have a compiled training step,
  which shortens their times.
seeds: 5
overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - optimizer=adamw
  - schedule=cosine
  - init=xavier
  - trainer.max_epochs=40
arms:
  maxout:
    label: Maxout with dropout
    overrides: [architecture.activation=maxout, architecture.dropout=0.25, architecture.input_dropout=0.2]
    vary: &grid {optimizer.lr: [0.0003, 0.001, 0.003]}
  relu:
    label: ReLU with dropout
    overrides: [architecture.activation=relu, architecture.widen=weights, architecture.dropout=0.25, architecture.input_dropout=0.2]
    vary: *grid
  gelu:
    label: GELU with dropout
    overrides: [architecture.activation=gelu, architecture.widen=weights, architecture.dropout=0.25, architecture.input_dropout=0.2]
    vary: *grid
  swiglu:
    label: SwiGLU with dropout
    overrides: [architecture.activation=swiglu, architecture.widen=weights, architecture.dropout=0.25, architecture.input_dropout=0.2]
    vary: *grid
  maxout_no_dropout:
    label: Maxout
    overrides: [architecture.activation=maxout, architecture.dropout=0, architecture.input_dropout=0]
    vary: *grid
  relu_no_dropout:
    label: ReLU
    overrides: [architecture.activation=relu, architecture.widen=weights, architecture.dropout=0, architecture.input_dropout=0]
    vary: *grid
  gelu_no_dropout:
    label: GELU
    overrides: [architecture.activation=gelu, architecture.widen=weights, architecture.dropout=0, architecture.input_dropout=0]
    vary: *grid
  swiglu_no_dropout:
    label: SwiGLU
    overrides: [architecture.activation=swiglu, architecture.widen=weights, architecture.dropout=0, architecture.input_dropout=0]
    vary: *grid
claims:  # fixed before any run
  - {id: maxout_today_relu, source: ours, kind: less, text: "With dropout, maxout beats ReLU", arm: maxout, other: {arm: relu}}
  - {id: maxout_today_gelu, source: ours, kind: less, text: "With dropout, maxout beats GELU", arm: maxout, other: {arm: gelu}}
  - {id: maxout_today_swiglu, source: ours, kind: less, text: "With dropout, maxout beats SwiGLU", arm: maxout, other: {arm: swiglu}}
  - {id: maxout_today_relu_no_dropout, source: ours, kind: less, text: "Without dropout, maxout beats ReLU", arm: maxout_no_dropout, other: {arm: relu_no_dropout}}
  - {id: maxout_today_gelu_no_dropout, source: ours, kind: less, text: "Without dropout, maxout beats GELU", arm: maxout_no_dropout, other: {arm: gelu_no_dropout}}
  - {id: maxout_today_swiglu_no_dropout, source: ours, kind: less, text: "Without dropout, maxout beats SwiGLU", arm: maxout_no_dropout, other: {arm: swiglu_no_dropout}}
columns:
  - {label: Parameters, measure: parameters, unit: number}
  - {label: Best run's learning rate, measure: optimizer.lr, seeds: best, unit: number}
  - {label: Test error, measure: test_error}
  - {label: Seconds, measure: seconds, unit: number}
figures:
  maxout_today:
    caption: Left, the search for each arm's learning rate. Right, the test error at each seed's best.
    panels:
      - kind: lines
        x: {label: Learning rate, measure: optimizer.lr, log: true}
        y: {label: Validation error, measure: valid_error, percent: true}
      - kind: dots
        x: {label: Test error, percent: true}
        dots:
          - {label: Maxout with dropout, arm: maxout}
          - {label: ReLU with dropout, arm: relu}
          - {label: GELU with dropout, arm: gelu}
          - {label: SwiGLU with dropout, arm: swiglu}
          - {label: Maxout, arm: maxout_no_dropout}
          - {label: ReLU, arm: relu_no_dropout}
          - {label: GELU, arm: gelu_no_dropout}
          - {label: SwiGLU, arm: swiglu_no_dropout}
budgets:
  quick: {seeds: 1}
  smoke: {seeds: 1}
