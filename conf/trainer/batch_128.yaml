batch_size: 128  # [code] every convolutional net
