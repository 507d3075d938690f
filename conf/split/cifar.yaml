# Hold out a fifth of the training examples, as for CIFAR.
valid: 10000  # [code] the last 10,000
of: 50000     # [code] a data set of another size holds out the same share
