kind: full
epochs: 25  # [ours] 1.5 million MNIST examples
