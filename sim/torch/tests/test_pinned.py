"""The host's accesses to pinned memory, whatever code makes them."""

import contextlib
import faulthandler
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import pytest
import torch
from torch import Tensor

import streamsim

Access = Callable[[Tensor, Path], object]


def read_file_into(host: Tensor, path: Path) -> None:
    path.write_bytes(bytes(host.nbytes))
    with path.open("rb", buffering=0) as file:
        assert file.readinto(host.numpy().data) == host.nbytes


def write_to_file(host: Tensor, path: Path) -> None:
    with path.open("wb") as file:
        assert os.write(file.fileno(), host.numpy().data) == host.nbytes


READS: dict[str, Access] = {
    "operator": lambda host, _: host.sum(),
    "tolist": lambda host, _: host.tolist(),
    "numpy": lambda host, _: host.numpy().copy(),
    "write": write_to_file,
    "tofile": lambda host, path: host.numpy().tofile(path),
}
WRITES: dict[str, Access] = {
    "operator": lambda host, _: host.zero_(),
    "numpy": lambda host, _: host.numpy().fill(0),
    "read": read_file_into,
}


@pytest.fixture
def host() -> Tensor:
    return torch.zeros(4096, pin_memory=True)


def download_to(host: Tensor) -> None:
    host.copy_(torch.ones_like(host, device="cuda"), non_blocking=True)


@pytest.mark.parametrize("name", READS)
def test_read_races_with_a_download_until_a_sync(name: str, host: Tensor, tmp_path: Path) -> None:
    host.cuda(non_blocking=True)
    READS[name](host, tmp_path / "file")
    download_to(host)
    with streamsim.expect("race"):
        READS[name](host, tmp_path / "file")
    download_to(host)
    torch.cuda.synchronize()
    READS[name](host, tmp_path / "file")


@pytest.mark.parametrize("name", WRITES)
def test_write_races_with_an_upload(name: str, host: Tensor, tmp_path: Path) -> None:
    host.cuda(non_blocking=True)
    with streamsim.expect("race"):
        WRITES[name](host, tmp_path / "file")


@pytest.mark.parametrize(("start", "end", "races"), [(0, 100, False), (102, 300, False), (0, 300, True), (101, 102, True)])
@pytest.mark.parametrize("name", ["numpy", "write"])
def test_slots_of_one_page_are_told_apart(name: str, start: int, end: int, races: bool, host: Tensor, tmp_path: Path) -> None:
    download_to(host[100:102])
    READS[name](host[200:300], tmp_path / "file")
    with streamsim.expect("race") if races else contextlib.nullcontext():
        READS[name](host[start:end], tmp_path / "file")


def test_thread_that_has_waited_may_write_a_file_while_another_has_not(host: Tensor, tmp_path: Path) -> None:
    download_to(host)
    done = torch.cuda.current_stream().record_event()

    def save() -> None:
        done.synchronize()
        write_to_file(host, tmp_path / "file")

    saver = threading.Thread(target=save)
    saver.start()
    saver.join()
    assert (tmp_path / "file").read_bytes() == host.numpy().tobytes()


def test_access_by_an_operators_own_threads_is_seen() -> None:
    host, threads = torch.zeros(1 << 20, pin_memory=True), torch.get_num_threads()
    torch.set_num_threads(2)
    host[-1024:].cuda(non_blocking=True)
    with streamsim.expect("race"):
        host.add_(1)
    torch.set_num_threads(threads)


def test_faulthandler_does_not_take_the_faults(host: Tensor) -> None:
    download_to(host)
    faulthandler.disable()
    faulthandler.enable(sys.__stderr__ or 2)
    with streamsim.expect("race"):
        host.tolist()


def test_registered_memory_is_pinned_and_watched(capsys: pytest.CaptureFixture[str]) -> None:
    host, cudart = torch.zeros(4097), torch.cuda.cudart()
    assert cudart.cudaHostRegister(host.data_ptr(), host.nbytes, 0) == 0
    assert "pins part of a page" in capsys.readouterr().err
    assert host.is_pinned()
    download_to(host)
    with streamsim.expect("race"):
        host.sum()
    torch.cuda.synchronize()
    assert cudart.cudaHostUnregister(host.data_ptr()) == 0
    assert not host.is_pinned()


def test_block_is_not_reused_while_its_copy_is_pending() -> None:
    first = torch.zeros(999, pin_memory=True)
    address = first.data_ptr()
    first.cuda(non_blocking=True)
    del first
    assert torch.ones(999, pin_memory=True).data_ptr() != address


def test_upload_that_adds_a_dimension_is_still_direct() -> None:
    host, device = torch.zeros(4).pin_memory(), torch.empty(1, 4, device="cuda")
    device.copy_(host, non_blocking=True)
    with streamsim.expect("race"):
        host.add_(1)
