# Table 2's net with other dropout.
defaults: [maxout_mnist_cnn, _self_]
dropout: 0.2107        # [ours] by `repro search`
input_dropout: 0.0386  # [ours] by `repro search`
