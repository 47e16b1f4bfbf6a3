"""Messages between the ranks of one machine, as files in a directory that they share.

Sending never blocks, and a message outlives its sender. A rank that waits says so, and so a deadlock can be named.
"""

import collections
import dataclasses
import fcntl
import json
import os
import sys
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

from streamsim._threads import primitives

Frame = tuple[str, str, int]  # the function, the file and the line

_SHORTEST_PAUSE, _LONGEST_PAUSE = 0.0001, 0.005
_PAUSES_BETWEEN_CHECKS = 50
_SECONDS_TO_BE_SURE = 1.0  # of a deadlock
_SECONDS_WITH_THREADS = 30.0  # the same, if another thread of some rank could still end it


@dataclasses.dataclass(frozen=True)
class Call:
    """One rank's call of a collective."""

    rank: int
    signature: str  # It must be the same on every rank.
    description: str
    gpu: str | None  # If it is set, no other rank of the call may have the same.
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


@dataclasses.dataclass(frozen=True)
class _HostWait:
    slot: Slot
    call: Call
    has_threads: bool  # beside the one that waits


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
            wait = _HostWait(slot, own, has_threads=threading.active_count() > 1)
            self._write(f"waiting-{self.rank}", dataclasses.asdict(wait), [])
            try:
                self._wait(wait, timeout)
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

    def _wait(self, wait: _HostWait, timeout: float) -> None:
        slot, own = wait.slot, wait.call
        start, pause, pauses = time.monotonic(), _SHORTEST_PAUSE, 0
        cycle: list[_HostWait] = []
        cycle_since = start
        while not self.has(slot):
            primitives.policy.sleep(pause)  # The rank's other threads get their turn.
            pause, pauses = min(2 * pause, _LONGEST_PAUSE), pauses + 1
            if pauses % _PAUSES_BETWEEN_CHECKS != 0:
                continue
            now = time.monotonic()
            if self._has_left(slot.peer) and not self.has(slot):
                raise StuckError(f"rank {own.rank} calls {own.description}, but rank {slot.peer} has ended without doing so", [own])
            if now - start > timeout:
                raise StuckError(f"rank {own.rank} calls {own.description}, but rank {slot.peer} has not done so in {timeout:g} s", [own])
            latest = self._cycle(wait)
            if latest != cycle:
                cycle, cycle_since = latest, now
            elif cycle and now - cycle_since > (_SECONDS_WITH_THREADS if any(w.has_threads for w in cycle) else _SECONDS_TO_BE_SURE):
                cycle.sort(key=lambda w: w.call.rank)
                waits = (f"rank {w.call.rank} waits for rank {w.slot.peer} in {w.call.description}" for w in cycle)
                raise StuckError("the ranks wait for each other: " + ", and ".join(waits), [w.call for w in cycle])

    def _has_left(self, peer: int) -> bool:
        try:
            with (self._directory / f"present-{peer}").open("rb") as file:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (FileNotFoundError, BlockingIOError, PermissionError):
            return False
        return True

    def _cycle(self, wait: _HostWait) -> list[_HostWait]:
        """Return the waits that lead from this one back to this rank, if they do."""
        waits = [wait]
        while wait.slot.peer != self.rank:
            try:
                record = json.loads((self._directory / f"waiting-{wait.slot.peer}").read_bytes())
            except FileNotFoundError:
                return []
            wait = _HostWait(Slot(**record["slot"]), Call(**record["call"]), record["has_threads"])
            if self.has(wait.slot) or any(wait.call.rank == earlier.call.rank for earlier in waits):
                return []
            waits.append(wait)
        return waits
