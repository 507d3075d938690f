# @package _global_
# The whole protocol, on all the data. It sets nothing, so an experiment's own limits apply.
