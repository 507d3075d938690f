# Train on all the training data for 33 epochs, with no validation.
kind: full
epochs: 33  # [ours] under 2 million MNIST examples
