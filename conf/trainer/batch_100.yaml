# Batches of 100 examples.
batch_size: 100  # [code] the MNIST MLP
