# Train on all the training data for 50 epochs, with no validation.
kind: full
epochs: 50  # [ours] 3 million MNIST examples
