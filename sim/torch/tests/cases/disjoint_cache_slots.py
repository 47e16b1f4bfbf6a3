# expect: ok
"""One stream writes some slots of a KV cache by index while another gathers other slots."""

import torch

main, offload = torch.cuda.current_stream(), torch.cuda.Stream()
cache = torch.zeros(16, 64, device="cuda")
old_slots = torch.tensor([0, 5, 9], device="cuda")
new_slots = torch.tensor([1, 6], device="cuda")
fresh = torch.ones(2, 64, device="cuda")
offload.wait_stream(main)
with torch.cuda.stream(offload):
    evicted = cache.index_select(0, old_slots)
cache.index_copy_(0, new_slots, fresh)
torch.cuda.synchronize()
assert evicted.sum().item() == 0
