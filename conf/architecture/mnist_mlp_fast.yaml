# Table 1's net with other dropout.
defaults: [maxout_mlp, _self_]
dropout: 0.1379        # [ours] by `repro search`
input_dropout: 0.2483  # [ours] by `repro search`
