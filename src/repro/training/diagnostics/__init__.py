"""What is measured beside training: layer statistics, probes, and advice on a poor run."""
