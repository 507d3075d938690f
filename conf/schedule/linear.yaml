_target_: repro.optim.LinearDecay
start: 1       # [code]
saturate: 250  # [code]
factor: 0.01   # [code] of the initial rate, from epoch `saturate` on
