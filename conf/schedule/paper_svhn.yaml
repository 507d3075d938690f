# The authors' linear decay for SVHN.
_target_: repro.optim.LinearDecay
start: 1       # [code]
saturate: 250  # [code]
factor: 0.001  # [code] times the initial learning rate, from epoch `saturate` on
