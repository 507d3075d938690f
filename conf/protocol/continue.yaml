# Holdout; then go on from the best weights with the validation examples too, until their loss
# has come down to what the training examples' was.
kind: continue       # [paper]
patience: 100        # [code]
until: dropout_loss  # [code] both losses are measured with dropout
decay: true          # [code] the rate's schedule runs on; the momentum stays
epochs: 500          # [ours] the authors set no limit
