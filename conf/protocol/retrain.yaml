# Holdout; then start afresh with the validation examples too, until their loss has come down to
# what the training examples' was.
kind: retrain  # [paper]
patience: 100  # [code]
until: loss    # [paper]
epochs: 1000   # [ours] the authors set no limit
