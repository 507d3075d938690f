# SGD with momentum, at the learning rate of the fast MLP recipe.
defaults: [momentum, _self_]
lr: 0.1048  # [ours] found by `repro search`
