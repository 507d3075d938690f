"""Running many jobs through a Hydra launcher, so that none can take the others with it."""
