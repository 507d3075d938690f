title: "Figure 8: averaging sub-networks, in KL divergence"
about: >-
  The maxout nets are Table 1's. The paper does not describe its tanh net: ours has the same
  number of parameters, Xavier initialisation, and Table 1's optimizer and schedule. Masks are
  drawn as in training, on the pixels too. The paper gives neither the divergence's direction nor
  its normalisation, so only the shape and the order can be compared. Ours is in nats per example.
seeds: 3
overrides: ["probes=[averaging]"]
arms:
  maxout: {label: Maxout, overrides: [experiment=mnist_mlp], epochs: 400}
  tanh: {label: Tanh, overrides: [experiment=mnist_tanh], epochs: 750}
claims:
  - {id: figure8_falls, source: paper, kind: less, text: The divergence from weight scaling falls with more sub-networks, quantity: difference in KL divergence, arm: maxout, measure: averaging/last_kl, other: {arm: maxout, measure: averaging/first_kl}, unit: number}
  - {id: figure8_tanh, source: paper, kind: less, text: The divergence ends lower for maxout than for tanh, quantity: difference in KL divergence, arm: maxout, measure: averaging/last_kl, other: {arm: tanh}, unit: number}
figures:
  figure8:
    caption: The divergence between the prediction with weight scaling (W/2) and an average of sampled sub-networks.
    panels:
      - kind: lines
        title: W/2 ‖ geometric
        x: &n {label: Sub-networks, measure: averaging/n, log: true}
        y: {label: KL divergence, measure: averaging/kl, log: true}
        lines:  # [paper] digitised from its figure
          - {arm: maxout, paper: {x: &counts [1, 5, 10, 50, 100, 500, 1000], y: [0.001118, 0.000548, 0.000454, 0.00039, 0.000394, 0.000375, 0.00037]}}
          - {arm: tanh, paper: {x: *counts, y: [0.001793, 0.000725, 0.000565, 0.000466, 0.000455, 0.00045, 0.000444]}}
      - {kind: lines, title: Geometric ‖ W/2, x: *n, y: {label: KL divergence, measure: averaging/reverse_kl, log: true}}
      - {kind: lines, title: W/2 ‖ arithmetic, x: *n, y: {label: KL divergence, measure: averaging/arithmetic_kl, log: true}}
budgets:
  quick:
    note: At this budget the study has one seed, and averages up to 100 sub-networks.
    seeds: 1
    overrides: ["probes.averaging.counts=[1,5,10,50,100]"]
  smoke: {seeds: 1, overrides: ["probes.averaging.counts=[1,5]"]}
