title: Bagging and dropout
about: >-
  Nets of 100 rectifiers on 1,000 embedded digits, scored on 1,000 others by the squared error of
  their probabilities. V and C are the mean square and the mean cross product of single nets'
  errors, measured on eight further nets.
seeds: 5
arms:
  bootstrap: {label: Bootstrap resamples, toy: {_target_: repro.toys.bagging, bootstrap: true}}
  seeds: {label: "Same data, other seeds", toy: {_target_: repro.toys.bagging}}
  dropout: {label: One net with dropout, toy: {_target_: repro.toys.bagging, dropout: 0.5, nets: 1}}
claims:
  - {id: bagging, source: technique, kind: less, text: Eight bagged nets beat one of them, quantity: difference in squared error, arm: bootstrap, measure: all, other: {arm: bootstrap, measure: single}, unit: number}
  - {id: bagging_formula, source: technique, kind: band, text: "The bagged nets' error over V/N + C(N − 1)/N is within 5% of 1", quantity: squared error over the formula's, arm: bootstrap, measure: error, other: {arm: bootstrap, measure: expected}, band: [0.95, 1.05], unit: number}
  - {id: bagging_seeds, source: technique, kind: band, text: The formula also fits nets that differ only in their seed, quantity: squared error over the formula's, arm: seeds, measure: error, other: {arm: seeds, measure: expected}, band: [0.95, 1.05], unit: number}
  - {id: bagging_dropout, source: technique, kind: band, text: One net with dropout has less error than one without, quantity: ratio of squared errors, arm: dropout, measure: single, other: {arm: seeds}, band: [null, 1], unit: number}
figures:
  bagging:
    caption: The error of an average of N nets, beside V/N + C(N − 1)/N.
    panels:
      - kind: lines
        x: {label: Nets N, measure: n}
        y: {label: Squared error, measure: error}
        lines:
          - {arm: bootstrap}
          - {arm: bootstrap, y: expected, label: By the formula, colour: grey, style: dashed}
          - {arm: seeds}
          - {arm: seeds, y: expected, label: By the formula, colour: grey, style: dashed}
          - {arm: dropout, y: single, style: dotted}
budgets:
  smoke: {seeds: 1}
