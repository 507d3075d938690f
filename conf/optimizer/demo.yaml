# AdamW, at the demo's learning rate.
defaults: [adamw, _self_]
lr: 0.01  # [ours] chosen on validation data
