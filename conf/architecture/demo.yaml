# The demo's net: two small convolutional maxout layers and a softmax layer.
dropout: 0.1  # [ours]
layers:
  - _target_: repro.nn.MaxoutConv2d
    units: 16       # [ours]
    pieces: 2       # [ours]
    kernel_size: 5  # [ours]
    pool_size: 4    # [ours]
    pool_stride: 2  # [ours]
  - _target_: repro.nn.MaxoutConv2d
    units: 32       # [ours]
    pieces: 2       # [ours]
    kernel_size: 5  # [ours]
    pool_size: 4    # [ours]
    pool_stride: 2  # [ours]
  - {_target_: torch.nn.Linear}
