# Mixup: train on blends of two examples and of their labels.
_target_: repro.data.augment.Mixup
alpha: 0.2  # [ours] the shares are drawn from Beta(alpha, alpha); a larger alpha mixes more
