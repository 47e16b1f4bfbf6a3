"""Finds calls that would wait for each other for ever on real streams, as two sends do if each comes before its receive (A56).

Here such calls end, since a message needs no receiver. So each rank logs which of its calls its streams put after which,
and all read that one log. Two ranks meet once both have made their call, and all that comes before on either side is over.
"""

import dataclasses
import json
import os
from pathlib import Path

from streamsim._nccl.mailbox import Call


@dataclasses.dataclass
class _Meeting:
    after: dict[str, Call] = dataclasses.field(default_factory=dict)  # the meetings that hold it up, each with the call that waits
    before: list[str] = dataclasses.field(default_factory=list)
    calls: list[Call] = dataclasses.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Wait:
    """A call that cannot begin until an earlier one of its rank has ended."""

    call: Call
    earlier: Call


class Meetings:
    def __init__(self, directory: Path) -> None:
        self._writer = os.open(directory / "meetings", os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._reader = (directory / "meetings").open("rb")
        self._open: dict[str, _Meeting] = {}  # A meeting that is over is forgotten.
        self._own_calls: dict[str, int] = {}  # A call is spelled out once, and then has a number.
        self._calls: dict[tuple[int, int], Call] = {}  # by rank and number

    def still_open(self, names: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name in names if name in self._open)

    def arrive(self, call: Call, names: list[str], after: frozenset[str]) -> list[Wait]:
        """Log a call's meetings, and those that its stream has first. Return the cycle that this closes, if any."""
        spelling = json.dumps(dataclasses.asdict(call))
        is_new = spelling not in self._own_calls
        number = self._own_calls.setdefault(spelling, len(self._own_calls))
        entry = [call.rank, number, spelling if is_new else None, names, sorted(after)]
        os.write(self._writer, json.dumps(entry).encode() + b"\n")
        for line in self._reader:  # The lines before this rank's own are whole.
            rank, cycle = self._follow(line)
            if rank == call.rank:
                return cycle
        raise RuntimeError(f"streamsim could not write all of {self._reader.name}; the disk may be full")

    def _follow(self, line: bytes) -> tuple[int, list[Wait]]:
        rank, number, spelling, names, after = json.loads(line)
        if spelling is not None:
            self._calls[rank, number] = Call(**json.loads(spelling))
        call, found = self._calls[rank, number], list[Wait]()
        for name in names:
            meeting = self._open.setdefault(name, _Meeting())
            meeting.calls.append(call)
            for earlier in filter(self._open.__contains__, after):
                cycle = self._waits_from(earlier, name)
                if cycle:  # The order is left out, so that what follows can still be checked.
                    found = found or [self._wait(call, earlier), *cycle]
                elif earlier not in meeting.after:
                    meeting.after[earlier] = call
                    self._open[earlier].before.append(name)
            self._close(name)
        return rank, found

    def _wait(self, call: Call, earlier: str) -> Wait:
        return Wait(call, next(other for other in self._open[earlier].calls if other.rank == call.rank))

    def _waits_from(self, start: str, goal: str) -> list[Wait]:
        """Return the waits by which one meeting is held up by another, if it is."""
        if not self._open[goal].before:
            return []
        reached_from, pending = {start: start}, [start]
        for name in pending:
            for earlier in self._open[name].after:
                if earlier not in reached_from:
                    reached_from[earlier] = name
                    pending.append(earlier)
        waits = []
        while goal in reached_from and goal != start:
            later = reached_from[goal]
            waits.append(self._wait(self._open[later].after[goal], goal))
            goal = later
        return waits

    def _close(self, name: str) -> None:
        pending = [name]
        for candidate in pending:
            meeting = self._open.get(candidate)
            if meeting is None or len(meeting.calls) < 2 or meeting.after:
                continue
            del self._open[candidate]
            for later in meeting.before:
                del self._open[later].after[candidate]
            pending.extend(meeting.before)
