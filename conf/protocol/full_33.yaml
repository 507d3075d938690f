kind: full
epochs: 33  # [ours] under 2 million MNIST examples
