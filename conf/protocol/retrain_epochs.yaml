# Early stopping, then retraining on all the data for as many epochs.
# Train with early stopping. Then retrain from scratch on the training and validation examples,
# for as many epochs as the first phase took to reach its best validation error.
kind: retrain       # [paper]
patience: 100       # [code]
until: same_epochs  # [paper] with augmentation the loss never comes down far enough
epochs: 1000        # [ours] the most epochs that the second phase may take
