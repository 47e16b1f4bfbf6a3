"""The pytest plugin: a finding fails the test, or the fixture, that caused it."""

import contextlib
from collections.abc import Generator

import pytest

import streamsim

__tracebackhide__ = True  # pytest leaves this module's frames out of a failure.

Phase = Generator[None, object, object]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "streamsim_expect(kind=None): the test must have a finding, of that kind if one is given")


def pytest_report_header() -> str:
    return "streamsim: CUDA devices are simulated, and a finding fails its test"


def pytest_collection_finish() -> None:
    streamsim.drain()  # What importing the tests caused is no test's fault. It has been printed, and sets the exit status.


def _checked(scope: contextlib.AbstractContextManager[object]) -> Phase:
    try:
        with scope:
            result = yield
    except pytest.skip.Exception:
        _fail_on_findings()
        raise
    except BaseException:
        streamsim.drain()  # The test fails anyway, and its captured output has the reports.
        raise
    _fail_on_findings()
    return result


def _fail_on_findings() -> None:
    findings = streamsim.drain()
    if findings.count > 0:
        pytest.fail(f"streamsim: {findings.text}", pytrace=False)


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_setup() -> Phase:
    return (yield from _checked(contextlib.nullcontext()))


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_call(item: pytest.Item) -> Phase:
    mark = item.get_closest_marker("streamsim_expect")
    return (yield from _checked(streamsim.expect(*mark.args, **mark.kwargs) if mark else contextlib.nullcontext()))


@pytest.hookimpl(wrapper=True, trylast=True)
def pytest_runtest_teardown() -> Phase:
    return (yield from _checked(contextlib.nullcontext()))
