# Model 2: rectifiers with cross-channel pooling, so maxout's units and parameters.
defaults: [maxout_medium, _self_]
activation: pooled_rectifier  # [paper]
