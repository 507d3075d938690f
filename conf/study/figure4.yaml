title: "Figure 4: the first layer's filters"
about: >-
  The nets are Table 1's. The paper only shows the filters, so the claim is ours: neighbouring
  pixels' weights are correlated, where the initial noise gives 0.
seeds: 5
arms:
  maxout:
    label: Maxout MLP
    overrides: [experiment=mnist_mlp, "probes=[filters]"]
    epochs: 400
claims:
  - {id: figure4, source: ours, kind: band, text: The filters are strokes and not noise, quantity: correlation of neighbouring weights, arm: maxout, measure: filters/smoothness, band: [0.5, null], unit: number}
figures:
  figure4:
    caption: The first five units of the first seed. Mid-grey is 0, and each tile has full contrast.
    panels:
      - {kind: tiles, arm: maxout, measure: filters/tiles}
budgets:
  quick: {seeds: 1}
  smoke: {seeds: 1}
