# Warm up, then anneal the learning rate along half a cosine.
_target_: repro.optim.Cosine
epochs: null  # null: the run's limit on epochs, or else 250
warmup: 100   # [ours] updates
factor: 0.01  # [ours] times the initial learning rate, after `epochs`
