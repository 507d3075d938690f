# Your own data: class folders, an .npz of images and labels, or a CSV table with a label column.
_target_: repro.data.custom
name: custom
path: ???
size: null       # resize every picture to this side; needed when their sizes differ
test_share: 0.2  # [ours] held out when the data has no test set
label: null      # a table's column of classes; null takes the one named label, class or target
ignore: null     # a list of a table's columns to leave out
shape: null      # such as [28, 28], if a table's rows are images; null reads them as features
