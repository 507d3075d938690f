# The rectifier (ReLU): max(0, z).
pieces: 1
min_zero: true
