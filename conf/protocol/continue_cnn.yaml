# `continue` as the authors ran it for the MNIST CNN.
kind: continue  # [code]
patience: 100   # [code]
until: loss     # [code] both losses are measured without dropout; training keeps it, as in 2013
decay: false    # [code] the learning rate and momentum stay as they were at the best epoch
epochs: 500     # [ours] the authors set no limit
