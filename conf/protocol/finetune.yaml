# Holdout; then go on from the best weights at a low, fixed rate. Validation stays held out.
kind: finetune  # [code] the paper does not mention this phase
patience: 100   # [code]
lr_factor: 0.1  # [code] of the best epoch's rate: the authors' 0.0086 followed their 0.0865
momentum: 0.9   # [code]
