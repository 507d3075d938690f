title: "Section 8: adding 0 to the max"
about: >-
  The maxout nets follow Table 1's recipe. The published runs are in fp32, and are not Table 1's
  own, which are in bf16.
seeds: 3
arms:
  maxout: {label: Maxout, overrides: [experiment=mnist_mlp], epochs: 400}
  rectifier:
    label: Pooled rectifier
    overrides: [experiment=mnist_mlp, protocol=holdout, architecture.activation=pooled_rectifier]
claims:  # [paper] 1.04% against "above 1.2%"
  - {id: zero_in_max, source: paper, kind: less, text: Maxout's validation error is under the pooled rectifier's, arm: maxout, measure: valid_error, other: {arm: rectifier}, paper: -0.0016}
figures:
  zero_in_max:
    caption: MNIST validation error with and without a constant 0 in the max, by epoch and at its best.
    panels:
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
      - kind: dots
        x: {label: Best validation error, percent: true}
        dots:
          - {label: Maxout, arm: maxout, measure: valid_error, paper: 0.0104}
          - {label: With 0, arm: rectifier, measure: valid_error, paper: 0.012}
budgets:
  quick: {seeds: 1}
  smoke: {seeds: 1}
