"""Prints the order in which three threads take a lock, and then races, so that there is a token."""

import threading

import torch

x, lock, order = torch.zeros(4, device="cuda"), threading.Lock(), []


def work(name: str) -> None:
    for _ in range(4):
        with lock:
            order.append(name)
            x.add_(1)


threads = [threading.Thread(target=work, args=(name,)) for name in "abc"]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print("order:", "".join(order), flush=True)
with torch.cuda.stream(torch.cuda.Stream()):
    x.sum()
