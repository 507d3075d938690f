title: "Figure 9: depth"
about: >-
  The authors' initial ranges change with depth, and at seven layers differ between the two nets,
  which the paper does not say. So every net is also trained from a range of 0.1. The training error
  is the lowest of any epoch, without dropout.
seeds: 5
overrides: [experiment=mnist_mlp, protocol=holdout, architecture.width=80, "probes=[clean_error]"]
arms:
  maxout:
    label: Maxout
    vary:  # [code]
      architecture.depth: &depths [1, 2, 3, 4, 5, 6, 7]
      init.range: [0.005, 0.005, 0.005, 0.1, 0.1, 0.1, 0.04]
      +architecture.layers.2.init.range: [0.005, 0.005, 0.005, 0.1, 0.1, 0.1, 0.05]  # the softmax
  rectifier:
    label: Pooled rectifier
    overrides: [architecture.activation=pooled_rectifier]
    vary:  # [code]
      architecture.depth: *depths
      init.range: [0.005, 0.005, 0.005, 0.1, 0.1, 0.1, 0.1]
  maxout_equal:
    label: "Maxout, equal ranges"
    overrides: [init.range=0.1]
    vary: {architecture.depth: *depths}
  rectifier_equal:
    label: "Pooled rectifier, equal ranges"
    overrides: [architecture.activation=pooled_rectifier, init.range=0.1]
    vary: {architecture.depth: *depths}
claims:  # [paper] digitised from its figure
  - {id: figure9_six, source: paper, kind: less, text: At six layers maxout beats the pooled rectifier, arm: maxout, at: 6, other: {arm: rectifier, at: 6}, paper: -0.0213}
  - {id: figure9_seven, source: paper, kind: less, text: At seven layers maxout beats the pooled rectifier, arm: maxout, at: 7, other: {arm: rectifier, at: 7}, paper: -0.1232}
  - {id: figure9_equal, source: ours, kind: less, text: At seven layers maxout wins from equal initial ranges too, arm: maxout_equal, at: 7, other: {arm: rectifier_equal, at: 7}}
  - {id: figure9_maxout, source: paper, kind: band, text: "Maxout degrades gently: its error at seven layers over that at one", arm: maxout, at: 7, other: {arm: maxout, at: 1}, paper: 1.64, band: ratio, unit: number}
  - {id: figure9_rectifier, source: paper, kind: band, text: "The pooled rectifier degrades steeply: the same ratio", arm: rectifier, at: 7, other: {arm: rectifier, at: 1}, paper: 8.63, band: ratio, unit: number}
figures:
  figure9:
    caption: MNIST error against depth, with 80 units of 5 pieces in each layer.
    panels:
      - kind: lines
        title: The authors' initial ranges
        x: &x {label: Hidden layers, measure: architecture.depth}
        y: &y {label: Error, measure: test_error, percent: true, log: true}
        lines:
          - {arm: maxout, label: "Maxout, test", paper: {x: *depths, y: [0.0143, 0.0145, 0.0149, 0.0142, 0.0163, 0.0182, 0.0235]}}
          - {arm: maxout, label: "Maxout, training", y: clean_error/lowest, style: dashed, paper: {x: *depths, y: [0.00038, 0.00028, 0.00082, 0.00018, 0.00264, 0.00512, 0.01676]}}
          - {arm: rectifier, label: "Pooled rectifier, test", paper: {x: *depths, y: [0.017, 0.0173, 0.0193, 0.0185, 0.0175, 0.0395, 0.1467]}}
          - {arm: rectifier, label: "Pooled rectifier, training", y: clean_error/lowest, style: dashed, paper: {x: *depths, y: [0.00398, 0.00164, 0.0026, 0.00262, 0.00508, 0.03146, 0.15292]}}
      - kind: lines
        title: A range of 0.1 for all
        x: *x
        y: *y
        lines:
          - {arm: maxout_equal, label: "Maxout, test", colour: 0}
          - {arm: maxout_equal, label: "Maxout, training", colour: 0, y: clean_error/lowest, style: dashed}
          - {arm: rectifier_equal, label: "Pooled rectifier, test", colour: 1}
          - {arm: rectifier_equal, label: "Pooled rectifier, training", colour: 1, y: clean_error/lowest, style: dashed}
budgets:
  quick:
    note: At this budget each net has 40 epochs, in which the deep ones are far from done, and those of three layers have barely left their initial plateau from an initial range of 0.005.
    seeds: 1
    overrides: [trainer.max_epochs=40, probes.clean_error.examples=5000]
  smoke: {seeds: 1}
