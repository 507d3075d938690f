# The paper's translations and flips, and then mixup.
defaults: [mixup, window_flip@first, _self_]
