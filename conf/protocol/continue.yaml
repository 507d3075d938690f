# Early stopping, then more training with the validation set added, as in Table 1.
# Train with early stopping. Then continue from the best weights on the training and validation
# examples, until the validation examples' loss falls to the first phase's training loss.
kind: continue       # [paper]
patience: 100        # [code]
until: dropout_loss  # [code] both losses are measured with dropout
decay: true          # [code] the learning rate keeps decaying; the momentum stays fixed
epochs: 500          # [ours] the authors set no limit
