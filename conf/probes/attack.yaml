# The error on adversarial examples, made by the fast gradient sign method.
attack:
  _target_: repro.probes.Attack
  epsilon: 0.25  # how far each preprocessed input moves; Goodfellow et al., 2015, on MNIST
  part: test     # the set to measure on: test or valid
