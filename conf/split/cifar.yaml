valid: 10000  # [code] the last 10,000
of: 50000     # [code] on other data, the same share
