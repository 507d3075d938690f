# Leave every module's own weights and biases alone, pretrained or not. The default for a whole model.
_target_: repro.nn.init.keep
