# The demo's few epochs, in small batches.
batch_size: 50  # [ours]
max_epochs: 6   # [ours]
