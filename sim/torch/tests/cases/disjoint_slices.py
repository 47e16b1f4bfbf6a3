# expect: ok
"""Streams write disjoint rows, and then interleaved columns, of one tensor."""

import torch

main = torch.cuda.current_stream()
streams = [torch.cuda.Stream(), torch.cuda.Stream()]
x = torch.zeros(64, 64, device="cuda")
for parts in (x.chunk(2), (x[:, 0::2], x[:, 1::2])):
    for stream, part in zip(streams, parts, strict=True):
        stream.wait_stream(main)
        with torch.cuda.stream(stream):
            part.add_(1.0)
    for stream in streams:
        main.wait_stream(stream)
assert x.sum().item() == 2 * 64 * 64
