defaults: [paper_mnist_mlp, _self_]
lr: 0.2745  # [ours] by `repro search`, over 8 epochs on validation data
