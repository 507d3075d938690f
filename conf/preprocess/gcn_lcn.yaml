# Global and then local contrast normalisation, as for SVHN.
steps:
  - _target_: repro.data.Standardise    # [code] the GCN of May 2013; the paper does not mention it
    bias: 10                            # [code]
  - _target_: repro.data.LocalContrast  # [paper]
    kernel_size: 7                      # [code] on all three channels, as in 2013
    sigma: 2                            # [code]
    threshold: 1.0e-4                   # [code]
