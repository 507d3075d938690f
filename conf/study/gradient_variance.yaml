title: "Section 8: the gradient's variance over masks"
about: >-
  As in the authors' code the nets have four hidden layers, and the paper's figures are ratios of
  squared mean absolute deviations. The true variances are beside them. Each ratio is maxout's over
  the pooled rectifier's, averaged over the epochs, whose number, 100, is ours.
seeds: 3
overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - architecture.depth=4    # [code]
  - init.range=0.05         # [code]
  - optimizer.lr=0.05       # [code]
  - trainer.max_epochs=100  # [ours]
  - probes=[gradient_variance]
arms:
  maxout: {label: Maxout}
  rectifier: {label: Pooled rectifier, overrides: [architecture.activation=pooled_rectifier]}
claims:
  - {id: gradient_variance_output, source: paper, kind: band, text: "The variance ratio on the output weights, by the authors' statistic", quantity: maxout's variance over the rectifier's, arm: maxout, measure: gradient_variance/output_authors, other: {arm: rectifier}, paper: 1.4, band: ratio, unit: number}
  - {id: gradient_variance_first, source: paper, kind: band, text: "The variance ratio on the first layer's weights, by the authors' statistic", quantity: maxout's variance over the rectifier's, arm: maxout, measure: gradient_variance/first_authors, other: {arm: rectifier}, paper: 3.4, band: ratio, unit: number}
  - {id: gradient_variance_output_true, source: paper, kind: band, text: "The variance ratio on the output weights, in true variance", quantity: maxout's variance over the rectifier's, arm: maxout, measure: gradient_variance/output_variance, other: {arm: rectifier}, paper: 1.4, band: ratio, unit: number}
  - {id: gradient_variance_first_true, source: paper, kind: band, text: "The variance ratio on the first layer's weights, in true variance", quantity: maxout's variance over the rectifier's, arm: maxout, measure: gradient_variance/first_variance, other: {arm: rectifier}, paper: 3.4, band: ratio, unit: number}
figures:
  gradient_variance:
    caption: How much one batch's gradient varies over ten dropout masks. On this scale the gap between the lines is their ratio.
    columns: 2
    panels:
      - {kind: lines, title: First layer, x: &x {label: Epoch, measure: gradient_variance/epoch}, y: {label: The authors' statistic, measure: gradient_variance/first_authors, log: true}}
      - {kind: lines, title: Output layer, x: *x, y: {label: The authors' statistic, measure: gradient_variance/output_authors, log: true}}
      - {kind: lines, title: First layer, x: *x, y: {label: Variance, measure: gradient_variance/first_variance, log: true}}
      - {kind: lines, title: Output layer, x: *x, y: {label: Variance, measure: gradient_variance/output_variance, log: true}}
budgets:
  quick: {note: At this budget the means are over 10 epochs., seeds: 1}
  smoke: {seeds: 1}
