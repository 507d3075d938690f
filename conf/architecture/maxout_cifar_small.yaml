# The net of Figure 5 and, most likely, of Table 4.
# A layer's mark covers all its values.
dropout: 0.5        # [code]
input_dropout: 0.2  # [code]
layers:
  - _target_: repro.nn.MaxoutConv2d  # [code]
    units: 48
    pieces: 2
    kernel_size: 8
    padding: 4
    pool_size: 4
    pool_stride: 2
    max_norm: 0.9
    lr_scale: 0.05
  - _target_: repro.nn.MaxoutConv2d  # [code]
    units: 128
    pieces: 2
    kernel_size: 8
    padding: 3
    pool_size: 4
    pool_stride: 2
    max_norm: 1.9365
    lr_scale: 0.05
  - _target_: repro.nn.MaxoutConv2d  # [code]
    units: 128
    pieces: 2
    kernel_size: 5
    padding: 3
    pool_size: 2
    pool_stride: 2
    max_norm: 1.9365
    lr_scale: 0.05
  - {_target_: repro.nn.Maxout, units: 240, pieces: 5, max_norm: 1.9}  # [code]
  - {_target_: torch.nn.Linear, max_norm: 1.9365}  # [code]
