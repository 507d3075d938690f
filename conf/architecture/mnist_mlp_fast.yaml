# Table 1's net with different dropout probabilities.
defaults: [maxout_mlp, _self_]
dropout: 0.1379        # [ours] found by `repro search`
input_dropout: 0.2483  # [ours] found by `repro search`
