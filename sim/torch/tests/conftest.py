"""These tests run under `streamsim python -m pytest`, whose plugin fails any that has a finding."""

from collections.abc import Iterator

import pytest
import torch

collect_ignore = ["cases", "ranks", "scripts"]


@pytest.fixture
def side() -> torch.cuda.Stream:
    return torch.cuda.Stream()


@pytest.fixture(autouse=True)
def end_with_idle_devices() -> Iterator[None]:
    """What one test leaves running could race with the next, through the allocator."""
    yield
    for device in range(torch.cuda.device_count()):
        torch.cuda.synchronize(device)
