# Hold out a sixth of the training examples, as for MNIST.
valid: 10000  # [paper] the last 10,000
of: 60000     # [paper] a data set of another size holds out the same share
