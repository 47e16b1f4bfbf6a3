"""Trains a model under the wrapper that the argument names. The losses must be those of one process on the CPU."""

import copy
import os
import sys
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.fsdp import FullyShardedDataParallel, fully_shard
from torch.distributed.fsdp.wrap import ModuleWrapPolicy

wrapper, rank, size = sys.argv[1], int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
torch.cuda.set_device(rank % torch.cuda.device_count())
store = f"file://{os.environ['STORE']}" if "STORE" in os.environ else None
dist.init_process_group("nccl", init_method=store, rank=rank, world_size=size)

if "without-wait" in sys.argv:
    wait_stream = torch.cuda.Stream.wait_stream

    def wait_except_before_all_gather(self: torch.cuda.Stream, other: torch.cuda.Stream) -> None:
        if sys._getframe(1).f_code.co_name != "foreach_all_gather":
            wait_stream(self, other)

    torch.cuda.Stream.wait_stream = wait_except_before_all_gather

torch.manual_seed(0)
layers = [nn.TransformerEncoderLayer(16, 2, 32, dropout=0, batch_first=True) for _ in range(2)]
reference = nn.Sequential(*layers, nn.Linear(16, 16))
model: Any = copy.deepcopy(reference).cuda()
if wrapper == "ddp":
    model = nn.parallel.DistributedDataParallel(model, bucket_cap_mb=0.005)
elif wrapper == "fsdp1":
    model = FullyShardedDataParallel(model, auto_wrap_policy=ModuleWrapPolicy([nn.TransformerEncoderLayer]))
else:
    for module in [*model, model]:
        fully_shard(module)


def step(network: nn.Module, optimizer: torch.optim.Optimizer, batch: torch.Tensor) -> torch.Tensor:
    optimizer.zero_grad()
    loss: torch.Tensor = (network(batch) - batch).square().mean()
    loss.backward()
    optimizer.step()
    return loss.detach()


optimizers = [torch.optim.SGD(network.parameters(), lr=0.1, momentum=0.9) for network in (reference, model)]
batches = torch.randn(3, 2 * size, 4, 16)
expected = [step(reference, optimizers[0], batch) for batch in batches]
shares = batches[:, 2 * rank : 2 * rank + 2].cuda()
losses = torch.stack([step(model, optimizers[1], share) for share in shares])
dist.all_reduce(losses, dist.ReduceOp.AVG)
torch.testing.assert_close(losses.cpu(), torch.stack(expected), rtol=1e-5, atol=1e-6)
dist.destroy_process_group()
