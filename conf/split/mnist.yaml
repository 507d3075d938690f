valid: 10000  # [paper] the last 10,000
of: 60000     # [paper] on other data, the same share
