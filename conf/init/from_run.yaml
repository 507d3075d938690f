# Start from another run's weights, to fine-tune them.
_target_: repro.nn.init.from_run
run: ???           # an id, a run's folder, or `mnist`
new_output: false  # true: a new output layer even if the classes have the same names
range: 0.005       # [ours] a new output layer's weights are uniform within this; its biases are 0
