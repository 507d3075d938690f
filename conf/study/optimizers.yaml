title: Optimizers
about: >-
  On the ravine each optimizer takes 150 steps; Adadelta, which needs no learning rate, keeps it at
  1. On MNIST each trains two layers of 100 maxout units for 5 epochs on 5,000 digits, and each
  seed's learning rate is the best of four on validation data.
seeds: 5
overrides:
  - experiment=mnist_mlp
  - protocol=holdout
  - architecture=plain_mlp
  - architecture.activation=maxout
  - init=xavier
  - schedule=constant
  - trainer.max_epochs=5
  - trainer.max_examples=5000
arms:
  sgd: {label: SGD, overrides: [optimizer=sgd], vary: {optimizer.lr: [0.03, 0.1, 0.3, 1]}}
  momentum: {label: Momentum, overrides: [optimizer=momentum], vary: {optimizer.lr: [0.01, 0.03, 0.1, 0.3]}}
  nesterov: {label: Nesterov, overrides: [optimizer=nesterov], vary: {optimizer.lr: [0.01, 0.03, 0.1, 0.3]}}
  adagrad: {label: Adagrad, overrides: [optimizer=adagrad], vary: {optimizer.lr: [0.003, 0.01, 0.03, 0.1]}}
  adadelta: {label: Adadelta, overrides: [optimizer=adadelta], vary: {optimizer.lr: [0.3, 1, 3, 10]}}
  rmsprop: {label: RMSprop, overrides: [optimizer=rmsprop], vary: {optimizer.lr: [0.0003, 0.001, 0.003, 0.01]}}
  adam: {label: Adam, overrides: [optimizer=adam], vary: {optimizer.lr: [0.001, 0.003, 0.01, 0.03]}}
  ravine:
    label: The ravine
    vary: {lr: [0.01, 0.03]}
    toy:
      _target_: repro.toys.descent
      optimizers:
        SGD: {class: torch.optim.SGD}
        Momentum: {class: repro.optim.Momentum, momentum: 0.9}
        Nesterov: {class: torch.optim.SGD, momentum: 0.9, nesterov: true}
        Adagrad: {class: torch.optim.Adagrad, eps: 1.0e-8}
        Adadelta: {class: torch.optim.Adadelta, lr: 1, rho: 0.95}
        RMSprop: {class: torch.optim.RMSprop, alpha: 0.9}
        Adam: {class: torch.optim.Adam}
claims:
  - {id: optimizers_ravine, source: technique, kind: less, text: In the ravine momentum ends nearer the bottom than SGD, quantity: difference in distance to the minimum, arm: ravine, at: 0.01, measure: distance/Momentum, other: {arm: ravine, at: 0.01, measure: distance/SGD}, unit: number}
  - {id: optimizers_momentum, source: technique, kind: less, text: On MNIST momentum beats SGD, arm: momentum, other: {arm: sgd}}
  - {id: optimizers_adam, source: technique, kind: band, text: "With tuned learning rates, Adam and momentum do about equally well", arm: adam, other: {arm: momentum}, band: equal, unit: number}
columns:
  - {label: Best run's learning rate, measure: optimizer.lr, seeds: best, unit: number}
  - {label: Test error, measure: test_error}
figures:
  optimizers_paths:
    caption: Each optimizer's path on a Gaussian well, with a mark where it ends. The first seed's start.
    panels:
      - {kind: plane, title: Learning rate 0.01, arm: ravine, at: 0.01}
      - {kind: plane, title: Learning rate 0.03, arm: ravine, at: 0.03}
  optimizers:
    caption: Left, the search for each optimizer's learning rate. Right, training at the best one.
    panels:
      - kind: lines
        x: {label: Learning rate, measure: optimizer.lr, log: true}
        y: {label: Validation error, measure: valid_error, percent: true, log: true}
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
budgets:
  smoke: {seeds: 1}
