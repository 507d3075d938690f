# Hold out 600 examples of each class, as for SVHN.
per_class: [400, 200]  # [paper] from `train` and from `extra`
valid: 6000            # [paper]
of: 604388             # [paper] a data set of another size holds out the same share
