# Train on all the training data for a fixed number of epochs, with no validation.
kind: full
epochs: 250  # [ours] where the recipes' momentum ramps end
