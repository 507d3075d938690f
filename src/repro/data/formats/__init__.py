"""One reader for each way that a data set lies on disk. Each returns `Images`."""
