per_class: [400, 200]  # [paper] from `train` and from `extra`
valid: 6000            # [paper]
of: 604388             # [paper] on other data, the same share
