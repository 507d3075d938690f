title: "Figure 3: two units approximate any function"
about: The paper gives a diagram and a theorem. The problems and the bands are ours.
seeds: 5
arms:
  sine:
    label: h1 − h2
    toy: {_target_: repro.toys.difference_of_units}
    vary: {pieces: [1, 2, 4, 8, 16]}
  xor:
    label: XOR
    toy: {_target_: repro.toys.xor}
    vary: {pieces: [1, 2]}
claims:  # the error is the root mean square, as a share of the target's deviation
  - {id: figure3, source: illustration, kind: band, text: "With 16 pieces, h1 − h2 fits a sine wave", quantity: relative RMS error, arm: sine, at: 16, measure: error, band: [null, 0.05]}
  - {id: figure3_four, source: illustration, kind: less, text: The error falls from 2 pieces to 4, quantity: difference in relative RMS error, arm: sine, at: 4, measure: error, other: {arm: sine, at: 2}}
  - {id: figure3_sixteen, source: illustration, kind: less, text: The error falls from 4 pieces to 16, quantity: difference in relative RMS error, arm: sine, at: 16, measure: error, other: {arm: sine, at: 4}}
  - {id: figure3_xor, source: illustration, kind: band, text: Two maxout units learn XOR, arm: xor, at: 2, band: [null, 0.05]}
  - {id: figure3_linear, source: illustration, kind: band, text: A linear model does not learn XOR, arm: xor, at: 1, band: [0.2, null]}
figures:
  figure3:
    caption: The difference of two convex units, fitted to a function that is not convex.
    panels:
      - kind: lines
        title: Two units of 8 pieces
        x: {label: x, measure: x}
        y: {label: Output}
        lines:
          - {arm: sine, at: 8, y: h1, label: h1, colour: 3, seeds: first}
          - {arm: sine, at: 8, y: h2, label: h2, colour: 4, style: dashed, seeds: first}
      - kind: lines
        title: Their difference
        x: {label: x, measure: x}
        y: {label: h1 − h2}
        lines:
          - {arm: sine, at: 2, y: fit, label: 2 pieces, colour: 1, style: dashed, seeds: first}
          - {arm: sine, at: 8, y: fit, label: 8 pieces, colour: 2, seeds: first}
          - {arm: sine, at: 8, y: target, label: Target, colour: 6, style: dotted, seeds: first}
      - kind: lines
        title: More pieces
        x: {label: Pieces k, measure: pieces, log: true}
        y: {label: Relative error, measure: error, percent: true, log: true}
        lines: [{arm: sine, label: ""}]
  figure3_xor:
    caption: XOR, with two hidden units. The first seed's decision regions.
    panels:
      - {kind: plane, title: "One piece: linear", arm: xor, at: 1}
      - {kind: plane, title: Two pieces, arm: xor, at: 2}
budgets:
  smoke: {seeds: 1}
