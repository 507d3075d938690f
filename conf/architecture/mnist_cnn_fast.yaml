# Table 2's net with different dropout probabilities.
defaults: [maxout_mnist_cnn, _self_]
dropout: 0.2107        # [ours] found by `repro search`
input_dropout: 0.0386  # [ours] found by `repro search`
