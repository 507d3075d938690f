# Lower the learning rate linearly, and then hold it.
_target_: repro.optim.LinearDecay
start: 1       # [code]
saturate: 250  # [code]
factor: 0.01   # [code] times the initial learning rate, from epoch `saturate` on
