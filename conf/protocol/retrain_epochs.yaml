# Holdout; then start afresh with the validation examples too, for as many epochs as the best took.
kind: retrain       # [paper]
patience: 100       # [code]
until: same_epochs  # [paper] with augmentation the loss never comes down far enough
epochs: 1000        # [ours] a limit
