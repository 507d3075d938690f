title: "Table 2: MNIST without augmentation"
seeds: 3
arms:
  maxout:
    label: Conv. maxout
    overrides: [experiment=mnist_cnn]
    epochs: 300  # a guess: the authors' best epoch was 189; early stopping and the second phase follow
claims:
  - id: table2
    source: paper
    kind: number
    text: The maxout CNN's test error on MNIST
    arm: maxout
    paper: 0.0045
    test_examples: 10000
  - id: table2_rival
    source: paper
    kind: rival
    text: It beats stochastic pooling
    rival: Stochastic pooling
    arm: maxout
    paper: 0.0047
table:  # [paper] test errors, in its order
  - {method: 2-layer CNN + 2-layer NN, citation: "Jarrett et al., 2009", error: 0.0053}
  - {method: Stochastic pooling, citation: "Zeiler & Fergus, 2013", error: 0.0047}
  - {method: Conv. maxout + dropout, citation: the paper, claim: table2}
