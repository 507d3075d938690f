# The maxout MLP's shape, dropout and max-norm constraint, with tanh units.
defaults: [maxout_mlp, _self_]
activation: tanh
width: 780  # [ours] for about as many parameters
