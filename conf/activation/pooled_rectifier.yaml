min_zero: true  # [paper] the max also includes a constant 0
