# CIFAR-100: 60,000 colour photographs of 32 x 32 pixels, in 100 classes.
# Krizhevsky, 2009, with the 100 fine labels.
_target_: repro.data.cifar
name: cifar100
class_count: 100
mirrors:
  - https://www.cs.toronto.edu/~kriz/
archive: cifar-100-python.tar.gz
files:  # these are pickles, so none is opened unless its MD5 sum matches
  train: {name: train, md5: 16019d7e3df5f24257cddd939b257f8d}
  test: {name: test, md5: f0ef6b0ae62326f3e7ffdfab6717acfc}
  meta: {name: meta, md5: 7973b15100ade9c7d40fb424638fde48}
official: "e7806eb30239cf58"  # the fingerprint that `repro data` shows for the official files
complete: "6884dd82533457cb"  # the fingerprint of the same images as class folders, in any order
