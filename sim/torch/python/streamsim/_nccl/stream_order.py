"""Which meetings of the ranks each stream must see through before it can begin another."""

import _thread
import collections
from pathlib import Path
from typing import Any

import torch
from torch import Stream

from streamsim._nccl.mailbox import Call
from streamsim._nccl.meetings import Meetings, Wait

_Key = tuple[int, int]  # a device and one of its streams


def _key(stream: Stream | None) -> _Key:
    stream = torch.cuda.current_stream() if stream is None else stream
    return stream.device_index, stream.stream_id


class StreamOrder:
    def __init__(self, directory: Path) -> None:
        self.meetings = Meetings(directory)
        self.latest = collections.defaultdict[_Key, frozenset[str]](frozenset)
        self.lock = _thread.allocate_lock()  # It is the system's, so that it orders none of the program's threads.

    def follow_events(self, event_class: Any) -> None:
        """Have events carry the order from one stream to another. Stream.wait_stream uses one too."""
        record, wait = event_class.record, event_class.wait

        def record_order(event: Any, stream: Stream | None = None) -> None:
            record(event, stream)
            event._streamsim_meetings = self.latest[_key(stream)]

        def wait_for_order(event: Any, stream: Stream | None = None) -> None:
            wait(event, stream)
            self.add_wait(_key(stream), getattr(event, "_streamsim_meetings", frozenset()))

        event_class.record, event_class.wait = record_order, wait_for_order

    def add_wait(self, stream: _Key, meetings: frozenset[str], implied: frozenset[str] = frozenset()) -> None:
        """Put a stream after some meetings. Those that they follow need no longer be listed."""
        if meetings:
            with self.lock:
                self.latest[stream] = self.meetings.still_open((self.latest[stream] - implied) | meetings)


class Step:
    """A call or a batch on the current stream, whose meetings go on together. One in a graph has no known place."""

    def __init__(self, order: StreamOrder) -> None:
        self._order = order
        self._is_placed = not torch.cuda.is_current_stream_capturing()
        self._after = order.latest[_key(None)] if self._is_placed else frozenset()
        self._meetings = frozenset[str]()

    def add(self, call: Call, meetings: list[str]) -> list[Wait]:
        """Add a call, and return the cycle that it closes, if any."""
        if self._is_placed:
            self._meetings = self._meetings.union(meetings)
        with self._order.lock:
            return self._order.meetings.arrive(call, meetings, self._after)

    def hold_up_current_stream(self) -> None:
        self._order.add_wait(_key(None), self._meetings, self._after)
