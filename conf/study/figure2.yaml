title: "Figure 2: maxout's activations are not sparse"
about: The nets are Table 1's. Near zero means within a hundredth of a standard deviation, and its band is ours.
seeds: 5
arms:
  maxout:
    label: Maxout MLP
    overrides: [experiment=mnist_mlp, "probes=[activations]"]
    epochs: 400
claims:  # [paper] digitised from its figure
  - {id: figure2, source: paper, kind: band, text: Few activations are near zero, quantity: share of activations near zero, arm: maxout, measure: activations/near_zero, band: [null, 0.1]}
  - {id: figure2_negative, source: paper, kind: band, text: The share of activations that are negative, quantity: share of negative activations, arm: maxout, measure: activations/negative, paper: 0.418, band: share}
  - {id: figure2_spread, source: paper, kind: band, text: The standard deviation of the activations, quantity: standard deviation, arm: maxout, measure: activations/deviation, paper: 1.11, band: ratio, unit: number}
figures:
  figure2:
    caption: The outputs of both hidden layers on the first 100 training examples, without dropout.
    panels:
      - kind: lines
        x: {label: Activation, measure: activations/value}
        y: {label: Density, measure: activations/density}
      - kind: dots
        x: {label: Activation}
        dots:
          - {label: Mean, arm: maxout, measure: activations/mean, paper: 0.36}
          - {label: Median, arm: maxout, measure: activations/median, paper: 0.22}
          - {label: Deviation, arm: maxout, measure: activations/deviation, paper: 1.11}
budgets:
  quick: {seeds: 1}
  smoke: {seeds: 1}
