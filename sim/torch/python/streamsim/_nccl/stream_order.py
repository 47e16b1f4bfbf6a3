"""Which meetings of the ranks each stream, and each thread, must see through before it can begin another."""

import _thread
import collections
import dataclasses
import threading
from pathlib import Path
from typing import Any

import torch
from torch import Stream

from streamsim._nccl.mailbox import Call
from streamsim._nccl.meetings import Meetings, Wait

EVERY_STREAM = -1

_Key = tuple[int, int]  # a device and one of its streams
_Names = frozenset[str]  # of meetings


def _key(stream: Stream | None) -> _Key:
    stream = torch.cuda.current_stream() if stream is None else stream
    return stream.device_index, stream.stream_id


@dataclasses.dataclass
class _Step:
    """A call or a batch, whose meetings go on together."""

    after: _Names
    meetings: _Names = frozenset()


class _Host(threading.local):
    awaited: _Names = frozenset()


class StreamOrder:
    def __init__(self, directory: Path) -> None:
        self._meetings = Meetings(directory)
        self._latest = collections.defaultdict[_Key, _Names](frozenset)
        self._host = _Host()
        self._steps: dict[int, _Step] = {}  # by the numbers of their batches, oldest first
        self._lock = _thread.allocate_lock()  # It is the system's, so that it orders none of the program's threads.

    def follow_events(self, event_class: Any) -> None:
        """Have events carry the order to a stream or to the host. Stream.wait_stream uses one too."""
        record, wait, synchronize = event_class.record, event_class.wait, event_class.synchronize

        def record_order(event: Any, stream: Stream | None = None) -> None:
            record(event, stream)
            event._streamsim_meetings = self._latest[_key(stream)]

        def wait_for_order(event: Any, stream: Stream | None = None) -> None:
            wait(event, stream)
            self._hold_up_stream(_key(stream), event._streamsim_meetings)

        def synchronize_with_order(event: Any) -> None:
            synchronize(event)
            self._hold_up_host(event._streamsim_meetings)

        event_class._streamsim_meetings = frozenset()
        event_class.record, event_class.wait, event_class.synchronize = record_order, wait_for_order, synchronize_with_order

    def add(self, number: int | None, call: Call, meetings: list[str]) -> list[Wait]:
        """Add a call to a batch on the current stream, and return the cycle that it closes, if any.

        A call in a graph has no known place among the others, and so no number.
        """
        with self._lock:
            if number is None:
                return self._meetings.arrive(call, meetings, frozenset())
            if number not in self._steps:
                self._forget_old_steps()
                self._steps[number] = _Step(self._latest[_key(None)] | self._host.awaited)
            step = self._steps[number]
            step.meetings = step.meetings.union(meetings)
            return self._meetings.arrive(call, meetings, step.after)

    def stream_waits_for_batch(self, number: int) -> None:
        step = self._steps.get(number)
        if step is not None:
            self._hold_up_stream(_key(None), step.meetings, implied=step.after)

    def host_waits_for_stream(self, device: int, stream: int) -> None:
        for (its_device, its_stream), meetings in list(self._latest.items()):
            if its_device == device and stream in (its_stream, EVERY_STREAM):
                self._hold_up_host(meetings)

    def _hold_up_stream(self, stream: _Key, meetings: _Names, implied: _Names = frozenset()) -> None:
        """Meetings that the new ones follow need no longer be listed."""
        if meetings:
            with self._lock:
                self._latest[stream] = self._meetings.still_open((self._latest[stream] - implied) | meetings)

    def _hold_up_host(self, meetings: _Names) -> None:
        self._host.awaited = self._meetings.still_open(self._host.awaited | meetings)

    def _forget_old_steps(self) -> None:
        while self._steps:
            number, oldest = next(iter(self._steps.items()))
            if self._meetings.still_open(oldest.meetings):
                return
            del self._steps[number]
