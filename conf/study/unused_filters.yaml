title: "Section 8: unused filters"
about: >-
  The maxout nets follow Table 1's recipe. The published runs are in fp32, and are not Table 1's
  own, which are in bf16. The paper gives both of the rectifier's figures for the second layer, and
  we read the first as the first layer's.
seeds: 3
overrides: ["probes=[unused_filters]"]
arms:
  maxout: {label: Maxout, overrides: [experiment=mnist_mlp], epochs: 400}
  rectifier:
    label: Pooled rectifier
    overrides: [experiment=mnist_mlp, protocol=holdout, architecture.activation=pooled_rectifier]
claims:
  - {id: unused_filters, source: paper, kind: less, text: Maxout leaves fewer filters unused than the pooled rectifier, quantity: difference in the share of unused filters, arm: maxout, measure: unused_filters/all, other: {arm: rectifier}, paper: -0.2832}
  - {id: unused_filters_maxout, source: paper, kind: band, text: Maxout's share of unused filters, quantity: share of unused filters, arm: maxout, measure: unused_filters/all, paper: 0.00083, band: share}
  - {id: unused_filters_first, source: paper, kind: band, text: The rectifier's share in the first layer, quantity: share of unused filters, arm: rectifier, measure: unused_filters/h0, paper: 0.176, band: share}
  - {id: unused_filters_second, source: paper, kind: band, text: The rectifier's share in the second layer, quantity: share of unused filters, arm: rectifier, measure: unused_filters/h1, paper: 0.392, band: share}
figures:
  unused_filters:
    caption: Filters that are the maximum of their pool for none of the first 40,000 training examples.
    panels:
      - kind: dots
        x: {label: Unused filters, percent: true}
        dots:
          - {label: "Maxout, both layers", arm: maxout, measure: unused_filters/all, paper: 0.00083}
          - {label: "With 0, first layer", arm: rectifier, measure: unused_filters/h0, paper: 0.176}
          - {label: "With 0, second layer", arm: rectifier, measure: unused_filters/h1, paper: 0.392}
budgets:
  quick: {seeds: 1}
  smoke: {seeds: 1}
