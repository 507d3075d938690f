"""A reader for each file format of data sets. Each returns `Images`."""
