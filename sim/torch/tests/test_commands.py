"""What needs a Python of its own: the pytest plugin, torchrun, and the ways a process can end."""

import re
import sys
from pathlib import Path

import programs

HERE = Path(__file__).parent

SUITE = """
import pytest, torch

def race():
    x = torch.ones(4, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        x.add_(1)
    return x

@pytest.fixture
def racing():
    yield race()

@pytest.mark.parametrize("time", [1, 2])
def test_races(time):
    race()

def test_clean():
    torch.cuda.synchronize()
    assert torch.ones(4, device="cuda").sum().item() == 4

def test_fixture(racing):
    pass

@pytest.mark.streamsim_expect("race")
def test_expects():
    race()

@pytest.mark.streamsim_expect("misuse")
def test_expects_in_vain():
    pass
"""


def test_finding_fails_the_test_that_caused_it(tmp_path: Path) -> None:
    (tmp_path / "test_suite.py").write_text(SUITE)
    outcome = programs.run_command(sys.executable, "-m", "pytest", "-rA", "--rootdir", str(tmp_path), str(tmp_path))
    verdicts = {name: verdict for verdict, name in re.findall(r"^(PASSED|FAILED|ERROR) \S+::(\S+)", outcome.output, re.MULTILINE)}
    assert verdicts == {
        "test_races[1]": "FAILED",
        "test_races[2]": "FAILED",
        "test_clean": "PASSED",
        "test_fixture": "ERROR",
        "test_expects": "PASSED",
        "test_expects_in_vain": "FAILED",
    }, outcome.output
    assert outcome.status == 1


def test_torchrun_shows_a_finding_once_for_all_ranks() -> None:
    launch = ["-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0"]
    outcome = programs.run_command(sys.executable, *launch, "--local-addr", "127.0.0.1", str(HERE / "ranks" / "mistakes.py"), "unwaited")
    assert len(re.findall(r"streamsim: rank \d: race", outcome.output)) == 2, outcome.output
    # Each finding is shown by the rank that has it first.
    counts = [int(count) for count in re.findall(r"rank \d: (\d) finding", outcome.output)]
    assert sorted(counts) == [1, 2], outcome.output  # On cuda:1 the collective runs first, and the product then hides it.
    assert sum(map(int, re.findall(r"(\d) shown by another rank", outcome.output))) == 1, outcome.output
    assert outcome.status == 0  # The launcher sets it, so that torchrun lets every rank finish.


def test_queued_work_is_checked_at_a_sudden_exit(tmp_path: Path) -> None:
    (tmp_path / "sudden.py").write_text(SUITE + "import os\nrace()\nos._exit(0)\n")
    assert programs.run(tmp_path / "sudden.py").status == programs.FINDINGS


def test_token_and_trace_of_a_run_serve_the_other_commands(tmp_path: Path) -> None:
    script, trace = HERE / "cases" / "prefetch_double_buffer.py", str(tmp_path / "run.trace")
    first = programs.run(script, STREAMSIM_OPTIONS="schedule=random,seed=3")
    token = re.findall(r"STREAMSIM_REPLAY=(\S+)", first.output)[0]
    assert programs.run(script, STREAMSIM_REPLAY=token, STREAMSIM_TRACE=trace) == first
    fix = re.findall(r"^  fix +(.*)", first.output, re.MULTILINE)[0]
    assert fix in programs.run_under(["run", "--replay", token], script).output
    assert fix in programs.run_under(["debug", trace, "--"], script, typed="continue\n").output
    assert programs.run_command("streamsim", "view", trace, "-o", str(tmp_path / "run.html")).status == 0
    assert script.name in (tmp_path / "run.html").read_text()


def test_schedule_chooses_the_order_of_threads_and_a_token_keeps_it() -> None:
    script = HERE / "scripts" / "threads_in_turn.py"
    outcomes = [programs.run(script, STREAMSIM_OPTIONS=f"schedule=random,seed={seed}") for seed in (1, 2)]
    orders = [re.findall(r"order: (\w+)", outcome.output) for outcome in outcomes]
    assert orders[0] != orders[1], outcomes
    token = re.findall(r"STREAMSIM_REPLAY=(\S+)", outcomes[1].output)[0]
    assert programs.run(script, STREAMSIM_REPLAY=token) == outcomes[1]
