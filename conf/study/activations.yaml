title: Activations
about: >-
  Table 1's net and optimizer with Xavier initialisation, for 10 epochs on 10,000 digits. All have 240
  units a layer, so the two with five pieces have more parameters.
seeds: 5
overrides: [experiment=mnist_mlp, protocol=holdout, init=xavier, trainer.max_epochs=10, trainer.max_examples=10000]
arms:
  maxout: {label: Maxout, overrides: [architecture.activation=maxout]}
  pooled_rectifier: {label: Pooled rectifier, overrides: [architecture.activation=pooled_rectifier]}
  relu: {label: ReLU, overrides: [architecture.activation=relu]}
  leaky_relu: {label: Leaky ReLU, overrides: [architecture.activation=leaky_relu]}
  elu: {label: ELU, overrides: [architecture.activation=elu]}
  tanh: {label: Tanh, overrides: [architecture.activation=tanh]}
  sigmoid: {label: Sigmoid, overrides: [architecture.activation=sigmoid]}
  curves:
    label: The functions
    toy:
      _target_: repro.toys.activation_curves
      relu: {_target_: torch.nn.ReLU}
      leaky_relu: {_target_: torch.nn.LeakyReLU, negative_slope: 0.1}
      elu: {_target_: torch.nn.ELU}
      tanh: {_target_: torch.nn.Tanh}
      sigmoid: {_target_: torch.nn.Sigmoid}
claims:
  - {id: activations_sigmoid, source: technique, kind: less, text: "Tanh, which is centred, beats the sigmoid", arm: tanh, other: {arm: sigmoid}}
  - {id: activations_relu, source: technique, kind: less, text: "ReLU, which does not saturate above, beats tanh", arm: relu, other: {arm: tanh}}
  - {id: activations_maxout, source: technique, kind: less, text: Maxout beats ReLU, arm: maxout, other: {arm: relu}}
columns:
  - {label: Parameters, measure: parameters, unit: number}
  - {label: Test error, measure: test_error}
figures:
  activations_functions:
    caption: The fixed activations and their derivatives. Maxout learns its own, as Figure 1 shows.
    panels:
      - kind: lines
        x: {label: z, measure: x}
        y: {label: Value}
        lines:
          - {arm: curves, y: value/relu, label: ReLU, colour: 2, style: solid, seeds: first}
          - {arm: curves, y: value/leaky_relu, label: Leaky ReLU, colour: 3, style: dashed, seeds: first}
          - {arm: curves, y: value/elu, label: ELU, colour: 4, style: dotted, seeds: first}
          - {arm: curves, y: value/tanh, label: Tanh, colour: 5, style: solid, seeds: first}
          - {arm: curves, y: value/sigmoid, label: Sigmoid, colour: 6, style: dashed, seeds: first}
      - kind: lines
        x: {label: z, measure: x}
        y: {label: Derivative}
        lines:
          - {arm: curves, y: slope/relu, label: ReLU, colour: 2, style: solid, seeds: first}
          - {arm: curves, y: slope/leaky_relu, label: Leaky ReLU, colour: 3, style: dashed, seeds: first}
          - {arm: curves, y: slope/elu, label: ELU, colour: 4, style: dotted, seeds: first}
          - {arm: curves, y: slope/tanh, label: Tanh, colour: 5, style: solid, seeds: first}
          - {arm: curves, y: slope/sigmoid, label: Sigmoid, colour: 6, style: dashed, seeds: first}
  activations:
    caption: The same MNIST net with each activation.
    panels:
      - kind: lines
        x: {label: Epoch, measure: epoch}
        y: {label: Validation error, measure: valid/error, percent: true, log: true}
budgets:
  smoke: {seeds: 1}
