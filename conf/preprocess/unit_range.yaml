# Scale the pixels to the range from 0 to 1, as for MNIST.
steps:
  - _target_: repro.data.Scale
    divisor: 255  # [code] no centring
