# Model 4: a rectifier for each of maxout's pieces, so about k times the parameters.
defaults: [rectifier, _self_]
widen: filters  # [paper]
