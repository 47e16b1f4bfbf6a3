"""Runs whole programs, each in a process of its own. They are forked from one that has imported PyTorch, which saves seconds."""

import atexit
import dataclasses
import json
import multiprocessing
import multiprocessing.connection
import os
import runpy
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from streamsim._threads import clocks

FINDINGS = 66  # the exit status
_PATIENCE = 300  # seconds

# With these, a program's findings are not this suite's.
_OWN_FINDINGS = {"STREAMSIM_REPORT": ""}
os.unsetenv("STREAMSIM_FAMILY")

# It stands in for Python in a command of streamsim's, and has the suite run the script.
_STAND_IN = """
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as suite:
    suite.connect(sys.argv[1])
    suite.sendall(json.dumps(dict(os.environ)).encode() + b"\\n")
    status, output = json.loads(suite.makefile().readline())
print(output, end="")
sys.exit(status)
"""

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["torch", "torch.distributed.fsdp", "torch.optim", "torch._dynamo", "pytest"])


@dataclasses.dataclass
class Outcome:
    status: int
    output: str


def _run_here(script: Path, args: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
    os.setsid()  # A program that gives up a search ends its whole process group.
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    os.environ.update(environment, **_OWN_FINDINGS)
    if "STREAMSIM_CHANNEL" in environment or "STREAMSIM_REPLAY" in environment:
        clocks.install()  # Python would have done so as it started.
    multiprocessing.set_start_method("fork", force=True)
    sys.argv = [str(script), *args]
    try:
        runpy.run_path(str(script), run_name="__main__")
    finally:  # A forked process would skip these.
        vars(threading)["_shutdown"]()
        atexit._run_exitfuncs()


class _Program:
    def __init__(self, script: Path, args: Sequence[str], environment: Mapping[str, str]) -> None:
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process: Any = _context.Process(target=_run_here, args=(script, args, environment, Path(self._log.name)))
        self.process.start()

    def wait(self) -> Outcome:
        self.process.join(_PATIENCE)
        self.process.kill()  # If it has hung, its test fails, and the others go on.
        self.process.join()
        with self._log:
            return Outcome(self.process.exitcode, self._log.read().decode())


def run(script: Path, *args: str, **environment: str) -> Outcome:
    return _Program(script, args, environment).wait()


def run_ranks(script: Path, *args: str, ranks: int) -> list[Outcome]:
    """Run a script as each of some ranks, which find each other through the file that STORE names."""
    with tempfile.TemporaryDirectory() as directory:
        shared = {"WORLD_SIZE": str(ranks), "STORE": os.path.join(directory, "store")}
        programs = [_Program(script, args, {**shared, "RANK": str(rank)}) for rank in range(ranks)]
        return [program.wait() for program in programs]


def run_command(*args: str) -> Outcome:
    done = subprocess.run(args, env=os.environ | _OWN_FINDINGS, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return Outcome(done.returncode, done.stdout)


def run_under(command: Sequence[str], script: Path, *args: str, typed: str = "") -> Outcome:
    """Run a command of streamsim's, such as a search, whose last arguments are to be a program. That is the script."""
    with tempfile.TemporaryDirectory() as directory, socket.socket(socket.AF_UNIX) as server, tempfile.TemporaryFile("w+") as log:
        server.bind(os.path.join(directory, "socket"))
        server.listen()
        stand_in = Path(directory, "stand_in.py")
        stand_in.write_text(_STAND_IN)
        whole = ["streamsim", *command, sys.executable, "-IS", str(stand_in), server.getsockname()]
        with subprocess.Popen(whole, stdin=subprocess.PIPE, stdout=log, stderr=log, text=True) as process:
            assert process.stdin is not None
            process.stdin.write(typed)
            process.stdin.close()
            while process.poll() is None:
                if multiprocessing.connection.wait([server], timeout=0.05):
                    _serve(server.accept()[0], script, args)
        log.seek(0)
        return Outcome(process.returncode, log.read())


def _serve(stand_in: socket.socket, script: Path, args: Sequence[str]) -> None:
    with stand_in, stand_in.makefile() as lines:
        program = _Program(script, args, json.loads(lines.readline()))
        if stand_in in multiprocessing.connection.wait([stand_in, program.process.sentinel]):  # The command has killed it.
            program.process.kill()
            program.wait()
        else:
            stand_in.sendall(json.dumps(dataclasses.astuple(program.wait())).encode() + b"\n")


def marked_lines(script: Path, *marks: str) -> list[str]:
    """Return the places, such as a.py:7, of the lines whose comment lists one of some marks."""
    lines = enumerate(script.read_text().splitlines(), 1)
    return [f"{script.name}:{number}" for number, line in lines if set(line.partition("  # ")[2].split(", ")) & set(marks)]
