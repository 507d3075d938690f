# @package _global_
# No augmentation.
augment: null
