# Early stopping: train until the validation error stops falling, and keep the best weights.
kind: holdout
patience: 100  # [code] stop after this many epochs without a strictly lower validation error
