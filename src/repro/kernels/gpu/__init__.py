"""The fast paths on an NVIDIA GPU: matrix products by cuBLAS, and the rest in Triton."""
