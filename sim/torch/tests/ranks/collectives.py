"""Each collective must give the values that its definition does, and be clean if it is waited for."""

import os
import threading

import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional

rank, size = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
torch.cuda.set_device(rank % 2)
dist.init_process_group("nccl", init_method=f"file://{os.environ['STORE']}", rank=rank, world_size=size)
ranks = torch.arange(size, dtype=torch.float32)
after, before = (rank + 1) % size, (rank - 1) % size


def full(value: float, count: int = 2) -> torch.Tensor:
    return torch.full((count,), float(value), device="cuda")


def check(actual: torch.Tensor, expected: object) -> None:
    torch.testing.assert_close(actual.cpu(), torch.as_tensor(expected, dtype=torch.float32).expand(actual.shape))


premultiplied = dist._make_nccl_premul_sum(0.5)
for op, expected in [(dist.ReduceOp.SUM, ranks.sum()), (dist.ReduceOp.AVG, ranks.mean()), (premultiplied, ranks.sum() / 2)]:
    x = full(rank)
    dist.all_reduce(x, op)
    check(x, expected)

x = full(rank)
dist.broadcast(x, 1, async_op=True).wait()
check(x, 1)

x = full(rank)
dist.reduce(x, 0, dist.ReduceOp.MAX)
check(x, size - 1 if rank == 0 else rank)

gathered = full(0, size)
dist.all_gather_into_tensor(gathered, full(rank, 1))
check(gathered, ranks)

pieces = [full(0, count + 1) for count in range(size)]
dist.all_gather(pieces, full(rank, rank + 1))
check(torch.stack([piece[-1] for piece in pieces]), ranks)

x = full(0, 1)
dist.reduce_scatter_tensor(x, ranks.cuda())
check(x, rank * size)

dist.scatter(x, list(ranks.cuda().chunk(size)) if rank == 0 else None)
check(x, rank)

dist.gather(x + 1, list(gathered.chunk(size)) if rank == 0 else None)
check(gathered, ranks + 1 if rank == 0 else ranks)

dist.all_to_all_single(gathered, ranks.cuda() + 10 * rank)
check(gathered, 10 * ranks + rank)

for work in dist.batch_isend_irecv([dist.P2POp(dist.isend, full(rank, 1), after), dist.P2POp(dist.irecv, x, before)]):
    work.wait()
check(x, before)

# A ring of single calls is right if one rank receives first.
for value in range(3):
    if rank == 0:
        dist.recv(x, before)
    dist.send(full(rank + value, 1), after)
    if rank != 0:
        dist.recv(x, before)
    check(x, before + value)

# A permuted tensor travels as it lies in memory.
grid = torch.arange(4.0, device="cuda").view(2, 2)
if rank == 0:
    with pytest.warns(UserWarning, match="raw bytes"):
        dist.send(grid.t(), 1)
    with pytest.raises(ValueError, match="no gaps"):
        dist.send(grid[:, :1], 1)
elif rank == 1:
    dist.recv(grid, 0)
    check(grid, [[0, 1], [2, 3]])


def receive_from_before() -> None:
    torch.cuda.set_device(rank % 2)
    with torch.cuda.stream(torch.cuda.Stream()):
        received = full(0)
        dist.batch_isend_irecv([dist.P2POp(dist.irecv, received, before, from_rank[before])])[0].wait()
        check(received, before)
        finished.append(True)


# A thread that waits for another rank lets the rank's other threads go on.
from_rank, finished = [dist.new_group() for _ in range(size)], []
for group in from_rank:
    dist.barrier(group)
receiver = threading.Thread(target=receive_from_before)
receiver.start()
receiver.join(0.1)
dist.batch_isend_irecv([dist.P2POp(dist.isend, full(rank), after, from_rank[rank])])[0].wait()
receiver.join()
assert finished

check(functional.all_reduce(full(rank), "sum", dist.group.WORLD) + 1, ranks.sum() + 1)
check(dist.all_reduce(full(1), async_op=True).get_future().then(lambda done: done.value()[0] * 2).wait(), 2 * size)

objects = [None] * size
dist.all_gather_object(objects, {"rank": rank})
assert objects == [{"rank": other} for other in range(size)]

# A collective does not hold up its host, which the other ranks may need for something else first.
on_host = dist.new_group(backend="gloo")
x = full(1)
if rank == 0:
    work = dist.all_reduce(x, async_op=True)
    dist.barrier(on_host)
else:
    dist.barrier(on_host)
    work = dist.all_reduce(x, async_op=True)
work.wait()
check(x, size)

dist.all_reduce(x, group=on_host)
check(x, size * size)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    dist.all_reduce(x)
    y = x + 1
for value in (2, 3):
    x.fill_(value)
    graph.replay()
    check(y, value * size + 1)

dist.barrier(device_ids=[rank % 2])
dist.destroy_process_group()
