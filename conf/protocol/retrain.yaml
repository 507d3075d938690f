# Early stopping, then retraining on all the data until the loss matches.
# Train with early stopping. Then retrain from scratch on the training and validation examples,
# until the validation examples' loss falls to the first phase's training loss.
kind: retrain  # [paper]
patience: 100  # [code]
until: loss    # [paper]
epochs: 1000   # [ours] the authors set no limit
