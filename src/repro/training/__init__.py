"""From a config to a run folder. Knows nothing of studies or reports."""
