# Adversarial training with the smaller step of the best MLP recipe.
defaults: [adversarial, _self_]
epsilon: 0.2  # [ours] chosen on validation data
