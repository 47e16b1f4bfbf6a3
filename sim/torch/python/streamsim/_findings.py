"""Counts and expects findings, through the calls of streamsim.h."""

import contextlib
import importlib
from collections.abc import Iterator
from typing import Any

_KINDS = ("race", "use-after-free", "misuse", "fault")

# It is the kit's library, once PyTorch has been imported.
kit: Any = None


class Findings:
    """How many findings there were, and the reports of the first twenty."""

    def __init__(self, count: int = 0, text: str = "") -> None:
        self.count, self.text = count, text


def drain() -> Findings:
    """Check the work that is queued, and return the findings since the last drain. It orders nothing."""
    if kit is None:
        return Findings()
    import ctypes

    kit.streamsimDrainedText.restype = ctypes.c_char_p
    count = kit.streamsimDrain()
    return Findings(count, kit.streamsimDrainedText().decode(errors="replace") if count > 0 else "")


@contextlib.contextmanager
def expect(kind: str | None = None) -> Iterator[Findings]:
    """Count the findings of a kind, or of any, instead of reporting them. It is a finding if there is none."""
    if kind is not None and kind not in _KINDS:
        raise ValueError(f"{kind!r} cannot be expected: the kinds are {', '.join(_KINDS)}")
    importlib.import_module("torch").cuda.memory_stats()  # This starts the simulator.
    expected = Findings()
    kit.streamsimBeginExpected(kind and kind.encode())
    try:
        yield expected
    finally:
        expected.count = kit.streamsimEndExpected()
