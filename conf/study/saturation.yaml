title: "Section 8: saturation"
about: >-
  The paper names no model: ours is Table 1's with 0 in the max. Outputs are counted over both
  hidden layers without dropout, and the claims take epoch 100. The band for "rarely" is ours.
seeds: 3
overrides: [experiment=mnist_mlp, protocol=holdout, architecture.activation=pooled_rectifier, "probes=[saturation]"]
arms:
  dropout: {label: With dropout}
  plain:
    label: Without dropout
    overrides: [architecture.dropout=0, architecture.input_dropout=0, trainer.max_epochs=100]
claims:
  - {id: saturation, source: paper, kind: band, text: With dropout the share of rectifiers at 0 climbs, quantity: share of activations at 0, arm: dropout, measure: saturation/final, paper: 0.6, band: share}
  - {id: saturation_start, source: paper, kind: band, text: At the start rectifiers are rarely at 0, quantity: share of activations at 0, arm: dropout, measure: saturation/initial, band: [null, 0.1]}
  - {id: saturation_plain, source: paper, kind: band, text: Without dropout rectifiers stay at 0 under 5% of the time, quantity: share of activations at 0, arm: plain, measure: saturation/final, paper: 0.05, band: [null, 0.05]}
figures:
  saturation:
    caption: The share of pooled rectifiers' outputs that are 0.
    panels:
      - kind: lines
        x: {label: Epoch, measure: saturation/epoch}
        y: {label: Outputs at 0, measure: saturation/all, percent: true}
        lines:
          - {arm: dropout, paper: {y: [0.6]}}
          - {arm: plain, style: dashed, paper: {y: [0.05]}}
budgets:
  quick: {note: At this budget the claims take epoch 10., seeds: 1}
  smoke: {seeds: 1}
