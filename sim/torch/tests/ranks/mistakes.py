"""Some ranks make the mistake that the argument names. Its lines end with that name."""

import itertools
import os
import sys

import torch
import torch.distributed as dist

mistake, rank, size = sys.argv[1], int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
store = f"file://{os.environ['STORE']}" if "STORE" in os.environ else None
if mistake != "device":
    torch.cuda.set_device(rank % 2)
dist.init_process_group("nccl", init_method=store, rank=rank, world_size=size)
x = torch.ones(4, device="cuda")


def connect(group: dist.ProcessGroup | None = None) -> None:
    """A pair's first call waits for the peer, which would be a mistake of its own."""
    for first, second in itertools.combinations(range(size), 2):
        if rank == first:
            dist.send(x, second, group)
        elif rank == second:
            dist.recv(x, first, group)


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
elif mistake == "device":
    dist.all_reduce(x)  # device
elif mistake == "type":
    if rank == 0:
        dist.send(x.bfloat16(), 1)  # type
    else:
        dist.recv(x.half(), 0)  # type
    torch.cuda.synchronize()
elif mistake == "scattered type":
    x = x.half() if rank == 0 else x.bfloat16()
    dist.all_to_all_single(x.clone(), x)  # scattered type
elif mistake == "batch":
    dist.barrier()
    connect()
    if rank == 0:
        dist.batch_isend_irecv([dist.P2POp(dist.isend, x, 1)])[0].wait()  # batch
    else:
        dist.recv(x, 0)  # batch
elif mistake == "first":
    sent = dist.isend(x, (rank + 1) % size)  # first
    dist.recv(torch.empty_like(x), (rank - 1) % size)
    sent.wait()
elif mistake == "host":
    group = dist.new_group()
    connect()
    connect(group)
    if rank == 0:
        dist.send(x, 1)  # host
        dist.send(x, 1, group)  # host
    else:
        with torch.cuda.stream(torch.cuda.Stream()):
            y = torch.empty_like(x)
            dist.recv(y, 0, group)  # host
            y[0].item()
        dist.recv(x, 0)  # host
elif mistake == "sends":
    connect()
    dist.send(x, (rank + 1) % size)  # sends
    dist.recv(torch.empty_like(x), (rank - 1) % size)  # sends
elif mistake == "receives":
    received = dist.irecv(torch.empty_like(x), 1 - rank)  # receives
    sent = dist.isend(x, 1 - rank)  # receives
    received.wait()
    sent.wait()
elif mistake == "streams":
    connect()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        dist.send(x, (rank + 1) % size)  # streams
    torch.cuda.current_stream().wait_stream(side)
    dist.recv(x, (rank - 1) % size)  # streams
elif mistake == "crossed":
    connect()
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
