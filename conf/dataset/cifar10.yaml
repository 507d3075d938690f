# CIFAR-10: 60,000 colour photographs of 32 x 32 pixels, in 10 classes.
# Krizhevsky, 2009.
_target_: repro.data.cifar
name: cifar10
class_count: 10
mirrors:
  - https://www.cs.toronto.edu/~kriz/
archive: cifar-10-python.tar.gz
files:  # these are pickles, so none is opened unless its MD5 sum matches
  train_1: {name: data_batch_1, md5: c99cafc152244af753f735de768cd75f}
  train_2: {name: data_batch_2, md5: d4bba439e000b95fd0a9bffe97cbabec}
  train_3: {name: data_batch_3, md5: 54ebc095f3ab1f0389bbae665268c751}
  train_4: {name: data_batch_4, md5: 634d18415352ddfa80567beed471001a}
  train_5: {name: data_batch_5, md5: 482c414d41f54cd18b22e5b47cb7c3cb}
  test: {name: test_batch, md5: 40351d587109b95175f43aff81a1287e}
  meta: {name: batches.meta, md5: 5ff9c542aee3614f3951f8cda6e48888}
official: "d179877090bd3d75"  # the fingerprint that `repro data` shows for the official files
complete: "f349782b765324a4"  # the fingerprint of the same images as class folders, in any order
