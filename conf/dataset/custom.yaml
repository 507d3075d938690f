# Your own images: class folders, or an .npz with x_train, y_train, x_test and y_test.
_target_: repro.data.custom
name: custom
path: ???
size: null       # resize every picture to this side; needed when their sizes differ
test_share: 0.2  # [ours] held out when the data has no test set
