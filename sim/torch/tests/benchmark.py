"""Times the same work on the CPU and on a simulated device, in turns, and prints the best of each.

streamsim python benchmark.py
"""

import time
from collections.abc import Callable

import torch
from torch import nn

Work = Callable[[], object]

ROUNDS = 7


def training_step(device: str, width: int) -> Work:
    torch.manual_seed(0)
    layers = [nn.TransformerEncoderLayer(width, 4, 4 * width, dropout=0, batch_first=True) for _ in range(4)]
    model = nn.Sequential(nn.Embedding(256, width), *layers, nn.Linear(width, 256)).to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(256, (4, 64)).to(device)

    def step() -> float:
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flatten())
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def tiny_operator(device: str, in_place: bool) -> Work:
    x = torch.ones(4, device=device)
    return (lambda: x.mul_(x)) if in_place else (lambda: x * x)


def strided_view(device: str, runs: int) -> Work:
    view = torch.zeros(runs // 500, 1000, device=device)[:, ::2]
    return lambda: view.add_(1)


def seconds(work: Work, repeats: int) -> float:
    """Return the processor time of the whole process, since the simulator has threads of its own."""
    start = time.process_time()
    for _ in range(repeats):
        work()
    torch.cuda.synchronize()
    return (time.process_time() - start) / repeats


def compare(name: str, repeats: int, make: Callable[[str], Work]) -> None:
    works = make("cpu"), make("cuda")
    rounds = [[seconds(work, repeats) for work in works] for _ in range(ROUNDS)]
    plain, checked = (1e6 * min(times) for times in zip(*rounds, strict=True))
    print(f"{name:32} {plain:10.1f} µs {checked:10.1f} µs {checked - plain:+10.1f} µs {checked / plain:6.2f} times")


if __name__ == "__main__":
    torch.set_num_threads(1)
    print(f"{'':32} {'CPU':>13} {'checked':>13}")
    compare("transformer step, width 64", 10, lambda device: training_step(device, 64))
    compare("transformer step, width 256", 2, lambda device: training_step(device, 256))
    compare("tiny operator", 10000, lambda device: tiny_operator(device, False))
    compare("tiny operator, in place", 10000, lambda device: tiny_operator(device, True))
    compare("strided view, 5,000 runs", 1000, lambda device: strided_view(device, 5000))
    compare("strided view, 500,000 runs", 100, lambda device: strided_view(device, 500000))
