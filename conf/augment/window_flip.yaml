# Random translations and horizontal flips, as the paper uses on CIFAR-10.
_target_: repro.data.WindowAndFlip  # [paper] translations and horizontal flips
pad: 4                              # [code] zeros on each side, after whitening
flip: true                          # [paper]
