# Model 1 of the paper's section 6, and the base of the others.
# [ours] The paper gives no sizes. Its error lies between the small and the large CIFAR recipe's.
defaults: [maxout_cifar_small, _self_]
