title: A rectifier MLP with dropout, the rival in Table 1
about: >-
  The paper quotes the rectifier's 1.05% from Srivastava (2013), and does not train it. Ours has a
  rectifier for each of the maxout net's filters, 1,200 in a layer, under Table 1's recipe and
  protocol. Its learning rate, 0.03, had the best validation error in table1_rectifier_search, whose
  run is seed 0's first phase. The maxout runs are Table 1's.
seeds: 5
overrides: [experiment=mnist_mlp]
arms:
  maxout: {label: Maxout MLP, epochs: 400}
  rectifier:
    label: Rectifier MLP
    overrides:
      - architecture.activation=relu
      - architecture.widen=filters
      - optimizer.lr=0.03  # [ours] the best in table1_rectifier_search
    epochs: 400
claims:
  - id: table1_rectifier
    source: paper
    kind: number
    text: The rectifier MLP's test error on MNIST
    rival: Rectifier MLP + dropout
    arm: rectifier
    paper: 0.0105  # [paper] quoted
    test_examples: 10000
  - id: table1_rectifier_maxout
    source: paper
    kind: less
    text: Our maxout MLP beats our rectifier MLP
    arm: maxout
    other: {arm: rectifier}
    paper: -0.0011  # [paper] 0.94% against 1.05%
columns:
  - {label: Parameters, measure: parameters, unit: number}
  - {label: Best validation error, measure: valid_error}
  - {label: Test error, measure: test_error}
  - {label: Published test error, paper: {maxout: 0.0094, rectifier: 0.0105}}
figures:
  table1_rectifier:
    caption: Left, the validation error in the first phase. Right, the test error after the second.
    panels:
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
      - kind: dots
        x: {label: Test error, percent: true}
        dots:
          - {label: Maxout, arm: maxout, paper: 0.0094}
          - {label: Rectifier, arm: rectifier, paper: 0.0105}
budgets:
  quick: {seeds: 1}
  smoke: {seeds: 1}
