title: "Table 5: SVHN"
seeds: 3
arms:
  maxout:
    label: Conv. maxout
    overrides: [experiment=svhn]
    epochs: 351  # the authors' best epochs were 142 and 9, each followed by the wait of early stopping
claims:
  - id: table5
    source: paper
    kind: number
    text: The maxout CNN's test error on SVHN
    arm: maxout
    paper: 0.0247
    test_examples: 26032
  - id: table5_rival
    source: paper
    kind: rival
    text: It beats rectifiers with dropout and translations
    rival: Rectifiers + dropout + synthetic translation
    arm: maxout
    paper: 0.0268
table:  # [paper] test errors, in its order
  - {method: Sermanet et al.'s CNN, citation: "Sermanet et al., 2012", error: 0.049}
  - {method: Stochastic pooling, citation: "Zeiler & Fergus, 2013", error: 0.028}
  - {method: Rectifiers + dropout, citation: "Srivastava, 2013", error: 0.0278}
  - {method: Rectifiers + dropout + synthetic translation, citation: "Srivastava, 2013", error: 0.0268}
  - {method: Conv. maxout + dropout, citation: the paper, claim: table5}
budgets:
  quick:
    note: >-
      At this budget the study trains the net at a quarter of its width, from ten times larger
      weights, at half the learning rate, in batches of 32 and with half the dropout.
    seeds: 1
    overrides: [architecture.width=16, init.range=0.05, optimizer.lr=0.1, trainer.batch_size=32, architecture.dropout=0.25]
