# Adam with decoupled weight decay.
_target_: repro.optim.AdamW
lr: 0.001            # [ours]
betas: [0.9, 0.999]  # [ours]
eps: 1.0e-8          # [ours]
weight_decay: 0.01   # [ours] each update multiplies the weights, but no bias, by 1 - lr * this
