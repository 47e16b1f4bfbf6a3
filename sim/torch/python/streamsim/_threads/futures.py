"""Lets a torch.futures.Future order the thread that completes it before those that wait for it."""

import threading
from typing import Any


def patch(futures: Any) -> None:
    """PyTorch's own wait blocks in the system, where no order is seen and no other thread could get the turn."""
    future_class = futures.Future
    initialize, set_result, wait = future_class.__init__, future_class.set_result, future_class.wait

    def initialize_with_event(future: Any, *args: object, **kwargs: object) -> None:
        initialize(future, *args, **kwargs)
        future._streamsim_done, future._streamsim_setter = threading.Event(), None

    def set_result_and_event(future: Any, result: object) -> None:
        future._streamsim_setter = threading.current_thread()
        try:
            set_result(future, result)
        finally:
            future._streamsim_done.set()

    def wait_for_event(future: Any) -> object:
        if future._streamsim_setter is not threading.current_thread():  # Its callbacks run inside set_result.
            future._streamsim_done.wait()
        return wait(future)

    future_class.__init__, future_class.set_result, future_class.wait = initialize_with_event, set_result_and_event, wait_for_event
