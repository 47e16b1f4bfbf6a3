"""What a CUDA build of PyTorch has and a CPU-only one lacks.

In each module, extend adds to torch._C before PyTorch's Python looks at it, and patch changes what that has made.
"""
