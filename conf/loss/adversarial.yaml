# Adversarial training by the fast gradient sign method, with Goodfellow et al.'s (2015) values.
_target_: repro.nn.losses.Adversarial
epsilon: 0.25  # the change to each preprocessed input; this suits MNIST's pixels, from 0 to 1
alpha: 0.5     # the share of the loss that comes from the unchanged inputs
