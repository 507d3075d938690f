# Table 1's net with less dropout, for adversarial training.
defaults: [maxout_mlp, _self_]
dropout: 0.1  # [ours] chosen on validation data
