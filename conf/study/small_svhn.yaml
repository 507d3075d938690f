title: "Section 8: a small net on SVHN"
about: >-
  The paper gives little but the 16 kernels of 2 pieces. Ours are the first two layers of Table 5's
  net at that size, under its recipe. The training error is the lowest of any epoch, without
  dropout, on 50,000 of the examples.
seeds: 3
overrides:
  - experiment=svhn
  - protocol=holdout
  - architecture.depth=2
  - architecture.layers.0.units=16
  - architecture.layers.1.units=16
  - probes=[clean_error]
  - probes.clean_error.examples=50000
  - trainer.score_test=false
arms:
  maxout: {label: Maxout, epochs: 250}
  rectifier: {label: Pooled rectifier, overrides: [architecture.activation=pooled_rectifier], epochs: 250}
claims:
  - {id: small_svhn, source: paper, kind: less, text: Maxout reaches a lower training error than the pooled rectifier, quantity: difference in training error, arm: maxout, measure: clean_error/lowest, other: {arm: rectifier}, paper: -0.022}
figures:
  small_svhn:
    caption: Training error of a net that is too small to over-fit.
    panels:
      - kind: lines
        x: {label: Epoch, measure: clean_error/epoch}
        y: {label: Training error, measure: clean_error/error, percent: true, log: true}
        lines:
          - {arm: maxout, paper: {y: [0.051]}}
          - {arm: rectifier, style: dashed, paper: {y: [0.073]}}
budgets:
  quick: {note: At this budget the nets start from ten times larger weights., seeds: 1, overrides: [init.range=0.05]}
  smoke: {seeds: 1}
