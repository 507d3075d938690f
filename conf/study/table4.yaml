title: "Table 4: CIFAR-100"
seeds: 3
arms:
  holdout:
    label: Without the validation set
    overrides: [experiment=cifar100, protocol=holdout]
    epochs: 324  # the authors' best epoch was probably 224
  maxout:
    label: Conv. maxout
    overrides: [experiment=cifar100]
    epochs: 280  # 224 on a quarter more data; its first phase is the arm above
claims:
  - id: table4
    source: paper
    kind: number
    text: The maxout CNN's test error on CIFAR-100
    arm: maxout
    paper: 0.3857
    test_examples: 10000
  - id: table4_rival
    source: paper
    kind: rival
    text: It beats stochastic pooling
    rival: Stochastic pooling
    arm: maxout
    paper: 0.4251
  - id: table4_holdout
    source: paper
    kind: number
    text: The same without training on the validation set
    arm: holdout
    paper: 0.4148
    test_examples: 10000
table:  # [paper] test errors, in its order
  - {method: Learned pooling, citation: "Malinowski & Fritz, 2013", error: 0.4371}
  - {method: Stochastic pooling, citation: "Zeiler & Fergus, 2013", error: 0.4251}
  - {method: Conv. maxout + dropout, citation: the paper, claim: table4}
  - {method: "Conv. maxout + dropout, 40,000 images", citation: "the paper's text", claim: table4_holdout}
budgets:
  quick:
    note: >-
      At this budget the study trains the small CIFAR net at a quarter of its width, from ten times
      larger weights, in batches of 32 and with half the dropout. The paper's recipe stays near
      chance for its first dozen epochs.
    seeds: 1
    overrides: [architecture=maxout_cifar_small, architecture.width=12, init.range=0.05, trainer.batch_size=32, architecture.dropout=0.25]
