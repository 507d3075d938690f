_target_: repro.data.WindowAndFlip  # [paper] translations and horizontal flips
pad: 4                              # [code] zeros on each side, after whitening
flip: true                          # [paper]
