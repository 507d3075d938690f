title: "Figure 6: maxout against rectifiers"
about: >-
  Each of the ten seeds is one sampled schedule, the same for every model, and the claims are paired
  by it. The paper gives neither its net nor its ranges: ours are the small CIFAR net, and ranges
  about the two released schedules. The model matched in parameters is not in the paper.
  The claims and the choice of the best run use validation data alone.
seeds: 10
overrides: [experiment=cifar10_small]
arms:
  maxout:
    label: Maxout
    overrides: [architecture=maxout_medium]
    epochs: 751
    draw: &schedules  # [ours]
      - optimizer.lr=tag(log, interval(0.07, 0.25))
      - schedule.saturate=int(interval(200, 600))
      - schedule.factor=tag(log, interval(0.003, 0.03))
      - optimizer.ramp.final=interval(0.5, 0.7)
      - optimizer.ramp.saturate=int(interval(100, 400))
  pooled: {label: Rectifier + channel pooling, overrides: [architecture=rectifier_pooled], draw: *schedules, epochs: 475}
  rectifier: {label: Rectifier, overrides: [architecture=rectifier], draw: *schedules, epochs: 662}
  large: {label: Large rectifier, overrides: [architecture=rectifier_large], draw: *schedules, epochs: 396}
  matched: {label: "Rectifier, matched in parameters", overrides: [architecture=rectifier_matched], draw: *schedules, epochs: 500}
claims:  # [paper] from the digitised best runs
  - {id: figure6_pooled, source: paper, kind: less, text: Maxout beats rectifiers with channel pooling, arm: maxout, measure: valid_error, other: {arm: pooled}, paper: -0.0146}
  - {id: figure6_rectifier, source: paper, kind: less, text: Maxout beats as many rectifiers, arm: maxout, measure: valid_error, other: {arm: rectifier}, paper: -0.0185}
  - {id: figure6_large, source: paper, kind: less, text: Maxout beats k times as many rectifiers, arm: maxout, measure: valid_error, other: {arm: large}, paper: -0.0052}
  - {id: figure6_matched, source: ours, kind: less, text: Maxout beats rectifiers with as many parameters, arm: maxout, measure: valid_error, other: {arm: matched}}
  - {id: figure6_units, source: paper, kind: less, text: Rectifiers gain more from units than from pooled filters, arm: large, measure: valid_error, other: {arm: pooled}, paper: -0.0094}
  - {id: figure6_pooling, source: paper, kind: band, text: Rectifiers do about equally well with pooling or without, arm: pooled, measure: valid_error, other: {arm: rectifier}, paper: 0.973, band: equal, unit: number}
columns:
  - {label: Units, measure: units}
  - {label: Parameters, measure: parameters, unit: number}
  - {label: Best run's validation error, measure: valid_error, seeds: best}
  - {label: At epoch, measure: best_epoch, seeds: best, unit: number}
  - {label: The paper's validation error, paper: {maxout: 0.1265, pooled: 0.1411, rectifier: 0.145, large: 0.1317}}
  - {label: Mean validation error, measure: valid_error}
  - {label: Test error of the best run, measure: test_error, seeds: best}
figures:
  figure6:
    caption: Left, each model's best run. Right, the best validation error under each schedule, beside the paper's best run.
    panels:
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
        lines:
          - {arm: maxout, seeds: best}
          - {arm: pooled, seeds: best, style: dashed}
          - {arm: rectifier, seeds: best, style: dotted}
          - {arm: large, seeds: best}
          - {arm: matched, seeds: best, style: dashed}
      - kind: dots
        x: {label: Validation error, percent: true}
        dots:
          - {label: Maxout, arm: maxout, measure: valid_error, paper: 0.1265}
          - {label: Pooled, arm: pooled, measure: valid_error, paper: 0.1411}
          - {label: Rectifier, arm: rectifier, measure: valid_error, paper: 0.145}
          - {label: Large, arm: large, measure: valid_error, paper: 0.1317}
          - {label: Matched, arm: matched, measure: valid_error}
budgets:
  quick:
    note: >-
      At this budget there are three schedules, which in ten epochs differ in little but the
      learning rate. The nets have a quarter of their width and half the dropout, start from ten
      times larger weights, and train in batches of 32.
    seeds: 3
    overrides: [architecture.width=12, init.range=0.05, trainer.batch_size=32, architecture.dropout=0.25]
  smoke: {seeds: 1}
