steps:
  - _target_: repro.data.Scale
    divisor: 255  # [code] no centring
