# Muon for the hidden layers' weights, and AdamW for the biases and the output layer.
_target_: repro.optim.Muon
lr: 0.001            # [ours] for both, since Muon's update is scaled to the size of AdamW's
momentum: 0.95       # [ours]
weight_decay: 0.01   # [ours] decoupled, as in AdamW
ns_steps: 5          # [ours] Newton-Schulz steps, which orthogonalise each update
betas: [0.9, 0.999]  # [ours] AdamW's
eps: 1.0e-8          # [ours] AdamW's
