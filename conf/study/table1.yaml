title: "Table 1: permutation-invariant MNIST"
seeds: 5
arms:
  maxout:
    label: Maxout MLP
    overrides: [experiment=mnist_mlp]
    epochs: 400  # the authors' best epoch was 243; early stopping and the second phase follow
claims:
  - id: table1
    source: paper
    kind: number
    text: The maxout MLP's test error on MNIST
    arm: maxout
    paper: 0.0094
    test_examples: 10000
  - id: table1_rival
    source: paper
    kind: rival
    text: It beats the rectifier MLP with dropout
    rival: Rectifier MLP + dropout
    arm: maxout
    paper: 0.0105
table:  # [paper] test errors, in its order
  - {method: Rectifier MLP + dropout, citation: "Srivastava, 2013", error: 0.0105}
  - {method: DBM, citation: "Salakhutdinov & Hinton, 2009", error: 0.0095}
  - {method: Maxout MLP + dropout, citation: the paper, claim: table1}
  - {method: MP-DBM, citation: "Goodfellow et al., 2013", error: 0.0091}
  - {method: Deep Convex Network, citation: "Yu & Deng, 2011", error: 0.0083}
  - {method: Manifold Tangent Classifier, citation: "Rifai et al., 2011", error: 0.0081}
  - {method: DBM + dropout, citation: "Hinton et al., 2012", error: 0.0079}
