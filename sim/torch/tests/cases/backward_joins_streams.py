# expect: ok
"""Two branches run forward on two streams. Autograd orders their backward passes itself, and joins them at the end."""

import torch

main, side = torch.cuda.current_stream(), torch.cuda.Stream()
left, right = torch.nn.Linear(16, 16).cuda(), torch.nn.Linear(16, 16).cuda()
optimizer = torch.optim.SGD([*left.parameters(), *right.parameters()], lr=0.1)
x = torch.randn(4, 16, device="cuda")
for _ in range(3):
    side.wait_stream(main)
    with torch.cuda.stream(side):
        b = right(x).tanh()
    a = left(x).tanh()
    main.wait_stream(side)
    (a * b).sum().backward()
    optimizer.step()
    optimizer.zero_grad()
torch.cuda.synchronize()
