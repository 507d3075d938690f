title: "Table 3: CIFAR-10"
seeds: 3
arms:
  holdout:
    label: Without the validation set
    overrides: [experiment=cifar10, protocol=holdout]
    epochs: 885  # the authors' best epoch was 785
  maxout:
    label: Conv. maxout
    overrides: [experiment=cifar10]
    epochs: 980  # 785 on a quarter more data; its first phase is the arm above
  augmented:
    label: With augmentation
    overrides: [experiment=cifar10_augmented]
    epochs: 1170  # the authors' best epoch was 474
claims:
  - id: table3
    source: paper
    kind: number
    text: The maxout CNN's test error on CIFAR-10
    arm: maxout
    paper: 0.1168
    test_examples: 10000
  - id: table3_rival
    source: paper
    kind: rival
    text: It beats the CNN tuned by Spearmint
    rival: CNN + Spearmint
    arm: maxout
    paper: 0.1498
  - id: table3_holdout
    source: paper
    kind: number
    text: The same without training on the validation set
    arm: holdout
    paper: 0.132
    test_examples: 10000
  - id: table3_augmented
    source: paper
    kind: number
    text: The same with translations and flips
    arm: augmented
    paper: 0.0938
    test_examples: 10000
  - id: table3_augmented_rival
    source: paper
    kind: rival
    text: That beats the Spearmint CNN with augmentation
    rival: CNN + Spearmint + data augmentation
    arm: augmented
    paper: 0.095
table:  # [paper] test errors, in its order
  - {method: Stochastic pooling, citation: "Zeiler & Fergus, 2013", error: 0.1513}
  - {method: CNN + Spearmint, citation: "Snoek et al., 2012", error: 0.1498}
  - {method: Conv. maxout + dropout, citation: the paper, claim: table3}
  - {method: CNN + Spearmint + data augmentation, citation: "Snoek et al., 2012", error: 0.095}
  - {method: Conv. maxout + dropout + data augmentation, citation: the paper, claim: table3_augmented}
  - {method: "Conv. maxout + dropout, 40,000 images", citation: "the paper's text", claim: table3_holdout}
budgets:
  quick:
    note: >-
      At this budget the study trains the small CIFAR net at a quarter of its width, from ten times
      larger weights, in batches of 32 and with half the dropout. The paper's recipe stays near
      chance for its first dozen epochs.
    seeds: 1
    overrides: [architecture=maxout_cifar_small, architecture.width=12, init.range=0.05, trainer.batch_size=32, architecture.dropout=0.25]
