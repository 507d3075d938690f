# Train with early stopping. Then fine-tune the best weights at a low, fixed learning rate.
# The validation set stays held out.
kind: finetune  # [code] the paper does not mention this phase
patience: 100   # [code]
lr_factor: 0.1  # [code] times the best epoch's learning rate: the authors' 0.0086 followed their 0.0865
momentum: 0.9   # [code]
