# Adam, at the learning rate of the fast CNN recipe.
defaults: [adam, _self_]
lr: 0.002556  # [ours] found by `repro search`
