"""Messages between the ranks of one machine, as files in a directory that they share.

Sending never blocks, and a message outlives its sender. A rank that waits says so, and so a deadlock can be named.
"""

import collections
import dataclasses
import fcntl
import json
import os
import select
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

Frame = tuple[str, str, int]  # the function, the file and the line

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.0001, 0.005
_PAUSES_BETWEEN_CHECKS = 50
_SECONDS_TO_BE_SURE = 1.0  # of a deadlock, which another thread of some rank could still end


@dataclasses.dataclass(frozen=True)
class Call:
    """One rank's call of a collective."""

    rank: int
    description: str
    stack: list[Frame]  # outermost first


def stack_here() -> list[Frame]:
    frames = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        frames.append((frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno or 0))
        frame = frame.f_back
    return frames[::-1]


class StuckError(Exception):
    """Some calls can never finish."""

    def __init__(self, message: str, calls: list[Call]) -> None:
        super().__init__(message)
        self.calls = calls


@dataclasses.dataclass(frozen=True)
class Slot:
    """Where one message from a peer will be."""

    peer: int
    name: str
    meeting: str  # Both ranks call the exchange by this name.


class Mailbox:
    def __init__(self, directory: Path, rank: int) -> None:
        self._directory, self.rank = directory, rank
        self._exchanges = collections.Counter[tuple[str, int]]()
        # The system drops the lock however the process ends, and a forked child does not have it.
        draft = directory / f"joining-{rank}"
        self._presence = draft.open("wb")
        fcntl.lockf(self._presence, fcntl.LOCK_EX)
        draft.rename(directory / f"present-{rank}")

    def leave(self) -> None:
        """Say that this rank will send no more."""
        self._presence.close()

    def exchange(self, channel: str, peer: int, call: Call, payload: Iterable[memoryview]) -> Slot:
        """Send a peer the next message of a channel, and return where the peer's will be."""
        number = self._exchanges[channel, peer]
        self._exchanges[channel, peer] += 1
        self._write(f"{channel}-{number}-from-{self.rank}-to-{peer}", dataclasses.asdict(call), payload)
        return Slot(peer, f"{channel}-{number}-from-{peer}-to-{self.rank}", f"{channel}-{number}-{sorted([self.rank, peer])}")

    def has(self, slot: Slot) -> bool:
        return (self._directory / slot.name).exists()

    def take(self, slot: Slot, own: Call, timeout: float) -> tuple[Call, bytearray]:
        """Wait for a message, and return the call that sent it and its payload."""
        if not self.has(slot):
            self._write(f"waiting-{self.rank}", {"slot": dataclasses.asdict(slot), "call": dataclasses.asdict(own)}, [])
            try:
                self._wait(slot, own, timeout)
            finally:
                (self._directory / f"waiting-{self.rank}").unlink(missing_ok=True)
        path = self._directory / slot.name
        with path.open("rb") as file:
            call, payload = Call(**json.loads(file.readline())), bytearray(file.read())
        path.unlink()
        return call, payload

    def _write(self, name: str, header: object, payload: Iterable[memoryview]) -> None:
        draft = self._directory / f"draft-{self.rank}-{threading.get_ident()}"
        with draft.open("wb") as file:
            file.write(json.dumps(header).encode() + b"\n")
            file.writelines(payload)
        os.rename(draft, self._directory / name)

    def _wait(self, slot: Slot, own: Call, timeout: float) -> None:
        start, pause, pauses = time.monotonic(), _SHORTEST_PAUSE, 0
        cycle: list[tuple[Slot, Call]] = []
        cycle_since = start
        while not self.has(slot):
            select.select([], [], [], pause)  # This pause is ours, and no sleep of the program's.
            pause, pauses = min(2 * pause, _LONGEST_PAUSE), pauses + 1
            if pauses % _PAUSES_BETWEEN_CHECKS != 0:
                continue
            now = time.monotonic()
            if self._has_left(slot.peer) and not self.has(slot):
                raise StuckError(f"rank {own.rank} calls {own.description}, but rank {slot.peer} has ended without doing so", [own])
            if now - start > timeout:
                raise StuckError(f"rank {own.rank} calls {own.description}, but rank {slot.peer} has not done so in {timeout:g} s", [own])
            latest = self._cycle(slot, own)
            if latest != cycle:
                cycle, cycle_since = latest, now
            elif cycle and now - cycle_since > _SECONDS_TO_BE_SURE:
                cycle.sort(key=lambda wait: wait[1].rank)
                waits = (f"rank {call.rank} waits for rank {awaited.peer} in {call.description}" for awaited, call in cycle)
                raise StuckError("the ranks wait for each other: " + ", and ".join(waits), [call for _, call in cycle])

    def _has_left(self, peer: int) -> bool:
        try:
            with (self._directory / f"present-{peer}").open("rb") as file:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (FileNotFoundError, BlockingIOError, PermissionError):
            return False
        return True

    def _cycle(self, slot: Slot, own: Call) -> list[tuple[Slot, Call]]:
        """Return the waits that lead from this one back to this rank, if they do."""
        waits = [(slot, own)]
        while slot.peer != self.rank:
            try:
                record = json.loads((self._directory / f"waiting-{slot.peer}").read_bytes())
            except FileNotFoundError:
                return []
            slot, call = Slot(**record["slot"]), Call(**record["call"])
            if self.has(slot) or any(call.rank == earlier.rank for _, earlier in waits):
                return []
            waits.append((slot, call))
        return waits
