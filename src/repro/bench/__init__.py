"""Times our training loop, and compares it with stock PyTorch."""
