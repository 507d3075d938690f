defaults: [paper_mnist_mlp, _self_]
lr: 0.1
