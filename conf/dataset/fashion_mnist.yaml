# Fashion-MNIST: 70,000 grey pictures of clothes, of 28 x 28 pixels, in 10 classes.
# Xiao, Rasul and Vollgraf, 2017 (Zalando Research); MIT licence.
_target_: repro.data.idx
name: fashion_mnist
classes: [T-shirt/top, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
mirrors:
  - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/
files:  # the MD5 sums are of the decompressed content, since mirrors compress it differently
  train_images: {name: train-images-idx3-ubyte.gz, md5: f4a8712d7a061bf5bd6d2ca38dc4d50a}
  train_labels: {name: train-labels-idx1-ubyte.gz, md5: 9018921c3c673c538a1fc5bad174d6f9}
  test_images: {name: t10k-images-idx3-ubyte.gz, md5: 8181f5470baa50b63fa0f6fddb340f0a}
  test_labels: {name: t10k-labels-idx1-ubyte.gz, md5: 15d484375f8d13e6eb1aabb0c3f46965}
lookalike: 6bbc9ace898e44ae57da46a324031adb  # MNIST's training images, under the same name
official: "880c90eb4ce1968c"  # the fingerprint that `repro data` shows for the official files
