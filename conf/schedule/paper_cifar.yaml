# The authors' linear decay for the large CIFAR-10 net.
_target_: repro.optim.LinearDecay
start: 1       # [code]
saturate: 500  # [code]
factor: 0.01   # [code] times the initial learning rate, from epoch `saturate` on
