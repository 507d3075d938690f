# MNIST: 70,000 handwritten digits of 28 x 28 pixels.
# LeCun, Cortes and Burges; CC BY-SA 3.0.
_target_: repro.data.idx
name: mnist
classes: ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]
mirrors:
  - https://ossci-datasets.s3.amazonaws.com/mnist/
  - https://storage.googleapis.com/cvdf-datasets/mnist/
files:  # the MD5 sums are of the decompressed content, since mirrors compress it differently
  train_images: {name: train-images-idx3-ubyte.gz, md5: 6bbc9ace898e44ae57da46a324031adb}
  train_labels: {name: train-labels-idx1-ubyte.gz, md5: a25bea736e30d166cdddb491f175f624}
  test_images: {name: t10k-images-idx3-ubyte.gz, md5: 2646ac647ad5339dbf082846283269ea}
  test_labels: {name: t10k-labels-idx1-ubyte.gz, md5: 27ae3e4e09519cfbb04c329615203637}
lookalike: f4a8712d7a061bf5bd6d2ca38dc4d50a  # Fashion-MNIST's training images, under the same name
official: "3d52645efacf732a"  # the fingerprint that `repro data` shows for the official files
