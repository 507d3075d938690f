# Global contrast normalisation and ZCA whitening, as for CIFAR.
steps:
  - _target_: repro.data.GlobalContrast  # [paper]
    length: 55                           # [code]
  - _target_: repro.data.ZCA             # [paper]
    bias: 0.1                            # [code] fitted on all training images, validation included
