"""Finds calls that would wait for each other for ever on real streams, as two sends do if each comes before its receive (A56).

Here such calls end, since a message needs no receiver. So each rank logs which of its calls its streams put after which,
and all read that one log. Two ranks meet once both have made their call, and all that comes before on either side is over.
"""

import dataclasses
import json
import os
from pathlib import Path
from typing import NamedTuple

from streamsim._nccl.mailbox import Call


class _Entry(NamedTuple):
    """A line of the log."""

    rank: int
    call: int  # A rank spells out each of its calls once, and then gives only its number.
    spelling: str | None
    meetings: list[str]
    after: list[str]


@dataclasses.dataclass
class _Meeting:
    held_up_by: dict[str, Call] = dataclasses.field(default_factory=dict)  # each meeting with the call that waits for it
    holds_up: list[str] = dataclasses.field(default_factory=list)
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
        self._own_calls: dict[str, int] = {}
        self._calls: dict[tuple[int, int], Call] = {}  # by rank and number

    def still_open(self, names: frozenset[str]) -> frozenset[str]:
        return frozenset(name for name in names if name in self._open)

    def arrive(self, call: Call, names: list[str], after: frozenset[str]) -> list[Wait]:
        """Log a call's meetings, and those that its stream has first. Return the cycle that this closes, if any."""
        spelling = json.dumps(dataclasses.asdict(call))
        is_new = spelling not in self._own_calls
        number = self._own_calls.setdefault(spelling, len(self._own_calls))
        entry = _Entry(call.rank, number, spelling if is_new else None, names, sorted(after))
        os.write(self._writer, json.dumps(entry).encode() + b"\n")
        for line in self._reader:  # The lines before this rank's own are whole.
            logged = _Entry(*json.loads(line))
            cycle = self._follow(logged)
            if logged.rank == call.rank:
                return cycle
        raise RuntimeError(f"streamsim could not write all of {self._reader.name}; the disk may be full")

    def _follow(self, entry: _Entry) -> list[Wait]:
        if entry.spelling is not None:
            self._calls[entry.rank, entry.call] = Call(**json.loads(entry.spelling))
        call, found = self._calls[entry.rank, entry.call], list[Wait]()
        for name in entry.meetings:
            meeting = self._open.setdefault(name, _Meeting())
            meeting.calls.append(call)
            for earlier in filter(self._open.__contains__, entry.after):
                cycle = self._waits_from(earlier, name)
                if cycle:  # The order is left out, so that what follows can still be checked.
                    found = found or [self._wait(call, earlier), *cycle]
                elif earlier not in meeting.held_up_by:
                    meeting.held_up_by[earlier] = call
                    self._open[earlier].holds_up.append(name)
            self._close(name)
        return found

    def _wait(self, call: Call, earlier: str) -> Wait:
        return Wait(call, next(other for other in self._open[earlier].calls if other.rank == call.rank))

    def _waits_from(self, start: str, goal: str) -> list[Wait]:
        """Return the waits by which one meeting is held up by another, if it is."""
        if not self._open[goal].holds_up:
            return []
        reached_from, pending = {start: start}, [start]
        for name in pending:
            for earlier in self._open[name].held_up_by:
                if earlier not in reached_from:
                    reached_from[earlier] = name
                    pending.append(earlier)
        waits = []
        while goal in reached_from and goal != start:
            later = reached_from[goal]
            waits.append(self._wait(self._open[later].held_up_by[goal], goal))
            goal = later
        return waits

    def _close(self, name: str) -> None:
        pending = [name]
        for candidate in pending:
            meeting = self._open.get(candidate)
            if meeting is None or len(meeting.calls) < 2 or meeting.held_up_by:
                continue
            del self._open[candidate]
            for later in meeting.holds_up:
                del self._open[later].held_up_by[candidate]
            pending.extend(meeting.holds_up)
