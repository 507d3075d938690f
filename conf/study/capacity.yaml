title: Capacity and weight decay (L2)
about: >-
  One layer of rectifiers on 60 points with a wavy border, one label in seven being flipped. The
  seeds differ in the initial weights alone. The border's length is in sides of the square.
seeds: 5
arms:
  units:
    label: Units
    toy: {_target_: repro.toys.capacity}
    vary: {units: [3, 20, 30, 100]}
  l2:
    label: Weight decay
    toy: {_target_: repro.toys.capacity, units: 100}
    vary: {l2: [0, 0.001, 0.01, 0.1]}
claims:
  - {id: capacity_units, source: technique, kind: less, text: 100 units fit the training points better than 3, arm: units, at: 100, measure: train_error, other: {arm: units, at: 3}}
  - {id: capacity_border, source: technique, kind: less, text: Weight decay of 0.01 shortens the border, quantity: difference in the border's length, arm: l2, at: 0.01, measure: border, other: {arm: l2, at: 0}, unit: number}
  - {id: capacity_l2, source: technique, kind: less, text: Weight decay of 0.01 lowers the test error, arm: l2, at: 0.01, other: {arm: l2, at: 0}}
figures:
  capacity_units:
    caption: Decision regions by the number of units, from two initialisations.
    columns: 4
    panels:
      - {kind: plane, title: "3 units, seed 0", arm: units, at: 3, seed: 0}
      - {kind: plane, title: "20 units, seed 0", arm: units, at: 20, seed: 0}
      - {kind: plane, title: "30 units, seed 0", arm: units, at: 30, seed: 0}
      - {kind: plane, title: "100 units, seed 0", arm: units, at: 100, seed: 0}
      - {kind: plane, title: "3 units, seed 1", arm: units, at: 3, seed: 1}
      - {kind: plane, title: "20 units, seed 1", arm: units, at: 20, seed: 1}
      - {kind: plane, title: "30 units, seed 1", arm: units, at: 30, seed: 1}
      - {kind: plane, title: "100 units, seed 1", arm: units, at: 100, seed: 1}
  capacity_l2:
    caption: Decision regions of 100 units with weight decay (L2).
    columns: 4
    panels:
      - {kind: plane, title: Weight decay 0, arm: l2, at: 0}
      - {kind: plane, title: Weight decay 0.001, arm: l2, at: 0.001}
      - {kind: plane, title: Weight decay 0.01, arm: l2, at: 0.01}
      - {kind: plane, title: Weight decay 0.1, arm: l2, at: 0.1}
budgets:
  smoke: {seeds: 1}
