# Uniform weights, in the range that suits the fast MLP recipe.
defaults: [uniform, _self_]
range: 0.01197  # [ours] found by `repro search`
