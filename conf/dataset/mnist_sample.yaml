# 5,000 + 1,000 digits of MNIST (LeCun, Cortes and Burges; CC BY-SA 3.0), inside the package.
_target_: repro.data.mnist_sample
name: mnist_sample
official: "a25104e4f79909bd"
