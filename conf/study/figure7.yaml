title: "Figure 7: averaging sub-networks, in error"
about: >-
  The maxout nets are Table 1's. The paper does not describe its tanh net: ours has the same
  number of parameters, Xavier initialisation, and Table 1's optimizer and schedule. Masks are
  drawn as in training, on the pixels too.
seeds: 3
overrides: ["probes=[averaging]"]
arms:
  maxout: {label: Maxout, overrides: [experiment=mnist_mlp], epochs: 400}
  tanh: {label: Tanh, overrides: [experiment=mnist_tanh], epochs: 750}
claims:  # [paper] digitised from its figure
  - {id: figure7_falls, source: paper, kind: less, text: The average's error falls with more sub-networks, quantity: difference in test error, arm: maxout, measure: averaging/last_error, other: {arm: maxout, measure: averaging/first_error}, paper: -0.006}
  - {id: figure7_close, source: paper, kind: band, text: The average's error ends about equal to the error with weight scaling, quantity: ratio of test errors, arm: maxout, measure: averaging/last_error, other: {arm: maxout, measure: averaging/halved_error}, paper: 1.11, band: equal, unit: number}
  - {id: figure7_halved, source: paper, kind: less, text: Weight scaling stays the best, quantity: difference in test error, arm: maxout, measure: averaging/halved_error, other: {arm: maxout, measure: averaging/last_error}, paper: -0.001}
  - {id: figure7_tanh, source: paper, kind: less, text: Maxout beats tanh, arm: maxout, other: {arm: tanh}, paper: -0.0028}
figures:
  figure7:
    caption: The test error of an average of sampled sub-networks, and of weight scaling at test time (W/2).
    panels:
      - kind: lines
        title: Geometric mean
        x: &n {label: Sub-networks, measure: averaging/n, log: true}
        y: {label: Test error, measure: averaging/error, percent: true}
        lines:
          - {arm: maxout, paper: {x: &counts [1, 5, 10, 50, 100, 500, 1000], y: [0.0164, 0.0111, 0.0108, 0.0106, 0.0106, 0.0105, 0.0104]}}
          - {arm: tanh, paper: {x: *counts, y: [0.025, 0.0165, 0.0144, 0.0134, 0.0137, 0.0134, 0.0138]}}
          - {arm: maxout, label: "Maxout, W/2", y: averaging/halved_error, style: dashed, paper: {y: [0.0094]}}
          - {arm: tanh, label: "Tanh, W/2", y: averaging/halved_error, style: dashed, paper: {y: [0.0122]}}
      - kind: lines
        title: Arithmetic mean
        x: *n
        y: {label: Test error, measure: averaging/arithmetic_error, percent: true}
        lines:
          - {arm: maxout}
          - {arm: tanh}
          - {arm: maxout, label: "Maxout, W/2", y: averaging/halved_error, style: dashed}
          - {arm: tanh, label: "Tanh, W/2", y: averaging/halved_error, style: dashed}
budgets:
  quick:
    note: At this budget the study has one seed, and averages up to 100 sub-networks.
    seeds: 1
    overrides: ["probes.averaging.counts=[1,5,10,50,100]"]
  smoke: {seeds: 1, overrides: ["probes.averaging.counts=[1,5]"]}
