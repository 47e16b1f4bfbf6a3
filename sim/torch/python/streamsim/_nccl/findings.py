"""Reports what goes wrong between ranks, with a row for each of their calls."""

from streamsim import _native
from streamsim._nccl.mailbox import Call
from streamsim._nccl.meetings import Wait


def report(message: str, calls: list[Call], deadlock: bool) -> None:
    rows = []
    for call in calls:
        site = 0
        for function, file, line in call.stack:
            site = _native.site_of_frame(site, function, file, line)
        rows += [call.rank, site]
    _native.report(message, deadlock, rows)


def report_cycle(cycle: list[Wait]) -> None:
    cycle = sorted(cycle, key=lambda wait: wait.call.rank)
    waits = ", and ".join(f"rank {wait.call.rank} puts {wait.call.description} behind {wait.earlier.description}" for wait in cycle)
    advice = "a send may wait for its receive, so change one rank's order, or give a group's calls to one batch_isend_irecv"
    calls = [call for wait in cycle for call in (wait.earlier, wait.call)]
    report(f"the ranks' streams wait for each other: {waits}; {advice}", calls, deadlock=True)
