# Rectifiers with cross-channel pooling, which is maxout with a 0 in the max.
min_zero: true  # [paper] the max also includes a constant 0
