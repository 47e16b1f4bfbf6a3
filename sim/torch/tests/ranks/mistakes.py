"""Some ranks make the mistake that the argument names. Its lines end with that name."""

import os
import sys

import torch
import torch.distributed as dist

mistake, rank, size = sys.argv[1], int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
store = f"file://{os.environ['STORE']}" if "STORE" in os.environ else None
dist.init_process_group("nccl", init_method=store, rank=rank, world_size=size)
x = torch.ones(4, device="cuda")

if mistake == "kind":
    if rank == 0:
        dist.all_reduce(x)  # kind
    else:
        dist.broadcast(x, 0)  # kind
elif mistake == "size":
    dist.all_reduce(x[rank:])  # size
elif mistake == "order":
    first, second = dist.new_group(), dist.new_group()
    if rank == 0:
        dist.all_reduce(x, group=first)  # order
        dist.all_reduce(x, group=second)
    else:
        dist.all_reduce(x, group=second)  # order
        dist.all_reduce(x, group=first)
elif mistake == "missing":
    if rank == 0:
        dist.all_reduce(x)  # missing
elif mistake == "cycle":
    if rank == 0:
        dist.recv(x, 1)  # cycle
    else:
        dist.all_reduce(x)  # cycle
elif mistake == "sends":
    dist.send(x, (rank + 1) % size)  # sends
    dist.recv(torch.empty_like(x), (rank - 1) % size)  # sends
elif mistake == "receives":
    received = dist.irecv(torch.empty_like(x), 1 - rank)  # receives
    sent = dist.isend(x, 1 - rank)  # receives
    received.wait()
    sent.wait()
elif mistake == "streams":
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        dist.send(x, (rank + 1) % size)  # streams
    torch.cuda.current_stream().wait_stream(side)
    dist.recv(x, (rank - 1) % size)  # streams
elif mistake == "crossed":
    if rank == 0:
        dist.send(x, 1)  # crossed
        dist.all_reduce(x, async_op=True).wait()  # crossed
    else:
        dist.all_reduce(x)  # crossed
        dist.recv(torch.empty_like(x), 0)  # crossed
elif mistake == "unwaited":
    work = dist.all_reduce(x, async_op=True)  # unwaited
    x.mul_(2)  # unwaited
print(x.sum().item())
