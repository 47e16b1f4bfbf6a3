"""The "nccl" backend of torch.distributed."""
