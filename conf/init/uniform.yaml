_target_: repro.nn.init.uniform
range: 0.005  # [code] in every layer of every recipe; biases start at 0
