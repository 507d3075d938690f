# Train on all the training data for 25 epochs, with no validation.
kind: full
epochs: 25  # [ours] 1.5 million MNIST examples
