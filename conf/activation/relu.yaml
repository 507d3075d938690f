pieces: 1
min_zero: true
