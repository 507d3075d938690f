batch_size: 100  # [code] the MNIST MLP
