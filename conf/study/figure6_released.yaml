title: Figure 6's models under the released schedule
about: >-
  The paper shows each model's best run of ten sampled schedules. Here each has one run, under the
  schedule that the authors released for the small CIFAR net, which may suit maxout better than the
  rectifiers. The claims are about validation error, as the paper's are. Maxout's run is that of
  Figure 5 with dropout.
seeds: 1
overrides: [experiment=cifar10_small]
arms:
  maxout: {label: Maxout, overrides: [architecture=maxout_medium], epochs: 331}
  pooled: {label: Rectifier + channel pooling, overrides: [architecture=rectifier_pooled], epochs: 475}
  rectifier: {label: Rectifier, overrides: [architecture=rectifier], epochs: 662}
  large: {label: Large rectifier, overrides: [architecture=rectifier_large], epochs: 396}
claims:  # [paper] from the digitised best runs; one claim for each pair of models
  - {id: figure6_released_pooled, source: paper, kind: less, text: Maxout beats rectifiers with channel pooling, arm: maxout, measure: valid_error, other: {arm: pooled}, paper: -0.0146}
  - {id: figure6_released_rectifier, source: paper, kind: less, text: Maxout beats as many rectifiers, arm: maxout, measure: valid_error, other: {arm: rectifier}, paper: -0.0185}
  - {id: figure6_released_large, source: paper, kind: less, text: Maxout beats k times as many rectifiers, arm: maxout, measure: valid_error, other: {arm: large}, paper: -0.0052}
  - {id: figure6_released_units, source: paper, kind: less, text: Rectifiers gain more from units than from pooled filters, arm: large, measure: valid_error, other: {arm: pooled}, paper: -0.0094}
  - {id: figure6_released_width, source: paper, kind: less, text: Rectifiers gain from k times the units, arm: large, measure: valid_error, other: {arm: rectifier}, paper: -0.0133}
  - {id: figure6_released_pooling, source: paper, kind: band, text: Rectifiers do about equally well with pooling or without, arm: pooled, measure: valid_error, other: {arm: rectifier}, paper: 0.973, band: equal, unit: number}
columns:
  - {label: Parameters, measure: parameters, unit: number}
  - {label: Best validation error, measure: valid_error}
  - {label: At epoch, measure: best_epoch, unit: number}
  - {label: The paper's validation error, paper: {maxout: 0.1265, pooled: 0.1411, rectifier: 0.145, large: 0.1317}}
  - {label: Test error, measure: test_error}
figures:
  figure6_released:
    caption: Left, each model's validation error by epoch. Right, its best, beside the paper's best run of ten.
    panels:
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
        lines:
          - {arm: maxout}
          - {arm: pooled, style: dashed}
          - {arm: rectifier, style: dotted}
          - {arm: large}
      - kind: dots
        x: {label: Validation error, percent: true}
        dots:
          - {label: Maxout, arm: maxout, measure: valid_error, paper: 0.1265}
          - {label: Pooled, arm: pooled, measure: valid_error, paper: 0.1411}
          - {label: Rectifier, arm: rectifier, measure: valid_error, paper: 0.145}
          - {label: Large, arm: large, measure: valid_error, paper: 0.1317}
budgets:
  quick:
    note: >-
      At this budget the nets have a quarter of their width and half the dropout, and start from ten
      times larger weights. They train in batches of 32 for 30 epochs, over which the learning rate
      decays.
    overrides: [architecture.width=12, init.range=0.05, trainer.batch_size=32, trainer.max_epochs=30, schedule.saturate=30, architecture.dropout=0.25]
