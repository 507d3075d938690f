# Batches of 128 examples.
batch_size: 128  # [code] every convolutional net
