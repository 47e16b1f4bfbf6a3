"""Streams and events. PyTorch's generic classes do the work, through cpp/device/device_guard.cpp."""

from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from streamsim import _native
from streamsim._cuda.stream_names import name_of_new_stream

if TYPE_CHECKING:
    from torch import Event, Stream
else:
    from torch._C import Event, Stream

CUDA = 1  # as a DeviceType
PRIORITY_RANGE = (0, -3)


def _initialize() -> None:
    import torch

    torch.cuda.init()


class StreamBase(Stream):
    def __new__(
        cls, priority: int = 0, stream_id: int = 0, device_index: int = 0, device_type: int = 0, stream_ptr: int | None = None
    ) -> "StreamBase":
        _initialize()
        if stream_ptr is not None:
            stream_id, device_index = stream_ptr, _native.current_device()
        elif not (stream_id or device_index or device_type):
            stream_id, device_index = _native.new_stream(priority, name_of_new_stream()), _native.current_device()
        base: Any = super()
        stream: StreamBase = base.__new__(cls, stream_id=stream_id, device_index=device_index, device_type=CUDA)
        return stream

    @property
    def cuda_stream(self) -> int:
        return self.stream_id

    @property
    def priority(self) -> int:
        return _native.stream_priority(self.stream_id)

    @staticmethod
    def priority_range() -> tuple[int, int]:
        return PRIORITY_RANGE


def _refuse_interprocess(*_: object) -> NoReturn:
    raise NotImplementedError("streamsim does not simulate events that are shared between processes")


class EventBase(Event):
    def __new__(
        cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False, external: bool = False
    ) -> "EventBase":
        base: Any = super()
        event: EventBase = base.__new__(cls, "cuda", enable_timing=enable_timing)
        event._external, event._is_timed = external, enable_timing
        return event

    _external: bool
    _is_timed: bool

    def record(self, stream: Stream | None = None) -> None:
        self._refuse_external_node()
        super().record(stream)

    def wait(self, stream: Stream | None = None) -> None:
        self._refuse_external_node()
        super().wait(stream)

    def elapsed_time(self, end: Any) -> float:
        """The generic method refuses a subclass."""
        if not (self._is_timed and end._is_timed):
            raise ValueError("Both events must be created with argument 'enable_timing=True'.")
        if not (self.event_id and end.event_id):
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        if not (self.query() and end.query()):
            raise RuntimeError("Both events must be completed before calculating elapsed time.")
        return _native.elapsed_nanoseconds(self.event_id, end.event_id) / 1e6

    def _refuse_external_node(self) -> None:
        if self._external and _native.is_capturing():
            raise NotImplementedError("streamsim does not simulate an external event in a graph; order the replay instead")

    @property
    def cuda_event(self) -> int:
        return self.event_id

    @property
    def device(self) -> Any:  # type: ignore[override]
        return super().device if self.event_id else None

    ipc_handle = _refuse_interprocess
    from_ipc_handle: Any = classmethod(_refuse_interprocess)


def _resolve(device: int) -> int:
    return device if device >= 0 else _native.current_device()


def _set_stream(stream_id: int, device_index: int, device_type: int) -> None:
    _native.set_device(device_index)
    _native.set_stream(device_index, stream_id)


def extend(c: ModuleType) -> None:
    vars(c).update(
        _CudaStreamBase=StreamBase,
        _CudaEventBase=EventBase,
        _cuda_getCurrentStream=lambda device: (_native.current_stream(device), _resolve(device), CUDA),
        _cuda_getDefaultStream=lambda device: (0, _resolve(device), CUDA),
        _cuda_getStreamFromExternal=lambda handle, device: (handle, _resolve(device), CUDA),
        _cuda_getCurrentRawStream=_native.current_stream,
        _cuda_setStream=_set_stream,
    )
