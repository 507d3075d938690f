min_zero: true  # [paper] a constant 0 joins the max
