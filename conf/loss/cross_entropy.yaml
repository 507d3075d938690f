# The default: the cross-entropy of the softmax, as in the paper. It takes loss.label_smoothing.
_target_: repro.nn.losses.CrossEntropy
