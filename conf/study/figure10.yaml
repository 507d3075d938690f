title: "Figure 10: sign changes"
about: >-
  The paper names no model: ours follow Table 1's recipe, with and without 0 in the max. The
  published runs are in fp32, and are not Table 1's own, which are in bf16. Each value is the share
  of the first layer's (example, unit) pairs in the starting state that leave it during an epoch, on
  5,000 training examples without dropout. The claims take means over epochs 20 to 100.
seeds: 3
overrides: ["probes=[sign_changes]"]
arms:
  maxout: {label: Maxout, overrides: [experiment=mnist_mlp], epochs: 400}
  rectifier:
    label: Pooled rectifier
    overrides: [experiment=mnist_mlp, protocol=holdout, architecture.activation=pooled_rectifier]
claims:  # [paper] digitised from its figure
  - {id: figure10_rectifier, source: paper, kind: less, text: Rectifiers leave 0 less often than they fall to it, quantity: share that turn positive minus share that fall to 0, arm: rectifier, measure: sign_changes/mean_up, other: {arm: rectifier, measure: sign_changes/mean_down}, paper: -0.057}
  - {id: figure10_maxout, source: paper, kind: band, text: Maxout units cross 0 about equally in both directions, quantity: upward over downward sign changes, arm: maxout, measure: sign_changes/mean_up, other: {arm: maxout, measure: sign_changes/mean_down}, paper: 1.16, band: equal, unit: number}
figures:
  figure10:
    caption: How often first-layer units change sign; the first epochs lie above the axis. The paper's lines join its means over epochs 20 to 29, 20 to 100 and 91 to 100.
    panels:
      - kind: lines
        title: Maxout
        x: &x {label: Epoch, measure: sign_changes/epoch}
        y: &y {label: Switching in that epoch, percent: true, limits: [0, 0.3]}
        lines:
          - {arm: maxout, label: From positive, y: sign_changes/down, colour: 0, paper: {x: &at [24.5, 60, 95.5], y: [0.145, 0.116, 0.098]}}
          - {arm: maxout, label: To positive, y: sign_changes/up, colour: 1, style: dashed, paper: {x: *at, y: [0.164, 0.134, 0.116]}}
      - kind: lines
        title: Pooled rectifier
        x: *x
        y: *y
        lines:
          - {arm: rectifier, label: From positive, y: sign_changes/down, colour: 0, paper: {x: *at, y: [0.155, 0.126, 0.107]}}
          - {arm: rectifier, label: To positive, y: sign_changes/up, colour: 1, style: dashed, paper: {x: *at, y: [0.095, 0.069, 0.055]}}
budgets:
  quick: {note: At this budget the means are over epochs 3 to 10., seeds: 1, overrides: [probes.sign_changes.start=3]}
  smoke: {seeds: 1, overrides: [probes.sign_changes.start=1]}
