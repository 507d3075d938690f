title: Initial weights
about: Ten untrained tanh layers of 500 units, on N(0, 1) inputs. Saturated means beyond ±0.95.
seeds: 5
arms:
  small: {label: "Small: deviation 0.01", toy: {_target_: repro.toys.deep_tanh, std: 0.01}}
  large: {label: "Large: deviation 1", toy: {_target_: repro.toys.deep_tanh, std: 1}}
  xavier: {label: Xavier, toy: {_target_: repro.toys.deep_tanh}}
claims:
  - {id: initialization_small, source: technique, kind: band, text: Small weights collapse the last layer's deviation, quantity: standard deviation, arm: small, measure: last_spread, band: [null, 0.001], unit: number}
  - {id: initialization_large, source: technique, kind: band, text: Large weights saturate the last layer, quantity: share of saturated outputs, arm: large, measure: last_saturated, band: [0.9, null]}
  - {id: initialization_xavier, source: technique, kind: band, text: Xavier initialisation keeps the last layer's outputs spread out, quantity: standard deviation, arm: xavier, measure: last_spread, band: [0.1, 0.8], unit: number}
figures:
  initialization_histograms:
    caption: The outputs of four of the ten layers.
    panels:
      - {kind: lines, title: Small weights, x: {label: Output, measure: value}, y: {label: Share in the bin, percent: true}, lines: [{arm: small, y: share/*}]}
      - {kind: lines, title: Large weights, x: {label: Output, measure: value}, y: {label: Share in the bin, percent: true}, lines: [{arm: large, y: share/*}]}
      - {kind: lines, title: Xavier, x: {label: Output, measure: value}, y: {label: Share in the bin, percent: true}, lines: [{arm: xavier, y: share/*}]}
  initialization:
    caption: The size of each layer's output in the forward pass, and of its gradient in the backward pass.
    panels:
      - kind: lines
        x: &x {label: Layer, measure: layer}
        y: {label: Deviation of the outputs, measure: spread, log: true}
        lines: &all [{arm: small}, {arm: large}, {arm: xavier}]
      - {kind: lines, x: *x, y: {label: Norm of the weights' gradient, measure: gradient_norm, log: true}, lines: *all}
budgets:
  smoke: {seeds: 1}
