# SVHN: 630,000 colour photographs of the digits of house numbers, of 32 x 32 pixels.
# Netzer et al., 2011: the cropped digits, with `extra`. For non-commercial use.
_target_: repro.data.svhn
name: svhn
mirrors:
  - http://ufldl.stanford.edu/housenumbers/
files:
  train: {name: train_32x32.mat, md5: e26dedcc434d2e4c54c9b2d4a06d8373}
  extra: {name: extra_32x32.mat, md5: a93ce644f1a588dc4d68dda5feec44a7}
  test: {name: test_32x32.mat, md5: eb5a983be6a315427106f1b164d9cef3}
official: "ac7128915f235295"  # the fingerprint that `repro data` shows for the official files
