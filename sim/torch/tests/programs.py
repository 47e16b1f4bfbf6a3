"""Runs whole programs, each in a process of its own. They are forked from one that has imported PyTorch, which saves seconds."""

import atexit
import dataclasses
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

FINDINGS = 66  # the exit status

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["torch", "torch.distributed", "torch.optim", "torch._dynamo"])


@dataclasses.dataclass
class Outcome:
    status: int
    output: str


def _run_here(script: Path, args: Sequence[str], environment: Mapping[str, str], log: Path) -> None:
    with log.open("w") as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        os.dup2(file.fileno(), sys.stderr.fileno())
    os.environ.update(environment, STREAMSIM_REPORT="")  # Its findings are not this suite's.
    multiprocessing.set_start_method("fork", force=True)
    sys.argv = [str(script), *args]
    try:
        runpy.run_path(str(script), run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # A forked process would skip them.


def run_ranks(script: Path, *args: str, ranks: int) -> list[Outcome]:
    """Run a script as each of some ranks, which find each other through the file that STORE names."""
    with tempfile.TemporaryDirectory() as directory:
        logs = [Path(directory, f"output-{rank}") for rank in range(ranks)]
        shared = {"WORLD_SIZE": str(ranks), "STORE": os.path.join(directory, "store")}
        processes = [
            _context.Process(target=_run_here, args=(script, args, {**shared, "RANK": str(rank)}, log)) for rank, log in enumerate(logs)
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        return [Outcome(process.exitcode or 0, log.read_text()) for process, log in zip(processes, logs, strict=True)]


def run(script: Path, *args: str) -> Outcome:
    return run_ranks(script, *args, ranks=1)[0]


def run_command(*args: str, **environment: str) -> Outcome:
    environment |= {"STREAMSIM_REPORT": "", "STREAMSIM_FAMILY": ""}  # Its findings are not this suite's.
    done = subprocess.run(args, env=os.environ | environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    return Outcome(done.returncode, done.stdout)


def marked_lines(script: Path) -> list[str]:
    """Return the places, such as a.py:7, of the lines that end with # A or # B."""
    lines = enumerate(script.read_text().splitlines(), 1)
    return [f"{script.name}:{number}" for number, line in lines if line.endswith(("# A", "# B"))]
