title: The small CIFAR-10 net
about: >-
  This is the recipe of Figure 5 and of the paper's first version. Both test errors are from the
  notes that the authors released with it. The runs without the validation set are those of
  Figure 5 with dropout.
seeds: 3
overrides: [experiment=cifar10_small]
arms:
  holdout:
    label: Without the validation set
    epochs: 331  # the authors' best epoch was 231
  maxout:
    label: Retrained on all the data
    overrides: [protocol=retrain]
    epochs: 290  # 231 on a quarter more data; its first phase is the arm above
claims:  # [code]
  - id: cifar10_small
    source: paper
    kind: number
    text: The small maxout CNN's test error on CIFAR-10
    arm: maxout
    paper: 0.1293
    test_examples: 10000
  - id: cifar10_small_holdout
    source: paper
    kind: number
    text: The same without training on the validation set
    arm: holdout
    paper: 0.1405
    test_examples: 10000
budgets:
  quick:
    note: >-
      At this budget the net has a quarter of its width and half the dropout, and starts from ten
      times larger weights. It trains in batches of 32 for 30 epochs, over which the learning rate
      decays.
    seeds: 1
    overrides: [architecture.width=12, init.range=0.05, trainer.batch_size=32, trainer.max_epochs=30, schedule.saturate=30, architecture.dropout=0.25]
  smoke: {seeds: 1}
