title: "Figure 1: one unit, three activations"
about: The paper draws these by hand. Here one unit is fitted to each, and the bands are ours.
seeds: 5
arms:
  rectifier: {label: Rectifier, toy: {_target_: repro.toys.one_unit, function: rectifier, pieces: 2}}
  absolute: {label: Absolute value, toy: {_target_: repro.toys.one_unit, function: absolute, pieces: 2}}
  parabola: {label: Parabola, toy: {_target_: repro.toys.one_unit, function: parabola, pieces: 5}}
claims:  # the error is the root mean square, as a share of the target's deviation
  - {id: figure1_rectifier, source: illustration, kind: band, text: Two pieces make a rectifier, quantity: relative RMS error, arm: rectifier, measure: error, band: [null, 0.01]}
  - {id: figure1_absolute, source: illustration, kind: band, text: Two pieces make an absolute value, quantity: relative RMS error, arm: absolute, measure: error, band: [null, 0.01]}
  - {id: figure1_parabola, source: illustration, kind: band, text: Five pieces come close to a parabola, quantity: relative RMS error, arm: parabola, measure: error, band: [null, 0.1]}
figures:
  figure1:
    caption: A maxout unit is the upper envelope of its affine pieces. The first seed's fit.
    panels:
      - kind: lines
        title: Rectifier
        x: &x {label: x, measure: x}
        y: &y {label: h(x), limits: [-0.6, 1.1]}
        lines:
          - {arm: rectifier, y: piece/*, label: Pieces, style: dashed, colour: grey, seeds: first}
          - {arm: rectifier, y: fit, label: Their maximum, colour: 0, seeds: first}
          - {arm: rectifier, y: target, label: Target, style: dotted, colour: 1, seeds: first}
      - kind: lines
        title: Absolute value
        x: *x
        y: *y
        lines:
          - {arm: absolute, y: piece/*, label: Pieces, style: dashed, colour: grey, seeds: first}
          - {arm: absolute, y: fit, label: Their maximum, colour: 0, seeds: first}
          - {arm: absolute, y: target, label: Target, style: dotted, colour: 1, seeds: first}
      - kind: lines
        title: Parabola
        x: *x
        y: *y
        lines:
          - {arm: parabola, y: piece/*, label: Pieces, style: dashed, colour: grey, seeds: first}
          - {arm: parabola, y: fit, label: Their maximum, colour: 0, seeds: first}
          - {arm: parabola, y: target, label: Target, style: dotted, colour: 1, seeds: first}
budgets:
  smoke: {seeds: 1}
