title: Maxout against ReLU, GELU and SwiGLU, on CIFAR-10
about: >-
  Figure 5's net at a quarter of its width with each activation, widened to about the same number of
  parameters. Every arm trains on 480,000 examples with AdamW and a cosine schedule, and each seed's
  learning rate is the best of the same three on validation data. Maxout has compiled layers, which
  shortens its times.
seeds: 3
overrides:
  - experiment=cifar10_small
  - optimizer=adamw
  - schedule=cosine
  - architecture.width=12
  - architecture.layers.0.lr_scale=1
  - architecture.layers.1.lr_scale=1
  - architecture.layers.2.lr_scale=1
  - init.range=0.025
  - trainer.max_epochs=12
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
  - {id: maxout_today_cifar10_relu, source: ours, kind: less, text: "With dropout, maxout beats ReLU", arm: maxout, other: {arm: relu}}
  - {id: maxout_today_cifar10_gelu, source: ours, kind: less, text: "With dropout, maxout beats GELU", arm: maxout, other: {arm: gelu}}
  - {id: maxout_today_cifar10_swiglu, source: ours, kind: less, text: "With dropout, maxout beats SwiGLU", arm: maxout, other: {arm: swiglu}}
  - {id: maxout_today_cifar10_relu_no_dropout, source: ours, kind: less, text: "Without dropout, maxout beats ReLU", arm: maxout_no_dropout, other: {arm: relu_no_dropout}}
  - {id: maxout_today_cifar10_gelu_no_dropout, source: ours, kind: less, text: "Without dropout, maxout beats GELU", arm: maxout_no_dropout, other: {arm: gelu_no_dropout}}
  - {id: maxout_today_cifar10_swiglu_no_dropout, source: ours, kind: less, text: "Without dropout, maxout beats SwiGLU", arm: maxout_no_dropout, other: {arm: swiglu_no_dropout}}
columns:
  - {label: Parameters, measure: parameters, unit: number}
  - {label: Best run's learning rate, measure: optimizer.lr, seeds: best, unit: number}
  - {label: Test error, measure: test_error}
  - {label: Seconds, measure: seconds, unit: number}
figures:
  maxout_today_cifar10:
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
