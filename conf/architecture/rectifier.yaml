# Model 3: as many rectifiers as maxout has units, so fewer parameters.
defaults: [maxout_medium, _self_]
activation: relu  # [paper]
