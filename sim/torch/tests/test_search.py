"""`streamsim run`, and the commands that run one of its executions again."""

import re
from pathlib import Path

import pytest

import programs

SCRIPT = Path(__file__).with_name("scripts") / "searched.py"
SEARCH = ["run", "--budget", "0"]


@pytest.mark.parametrize("program", ["training", "handover"])
def test_correct_program_is_verified(program: str) -> None:
    outcome = programs.run_under([*SEARCH, "--verified"], SCRIPT, program)
    assert outcome.status == 0, outcome.output
    assert "verified" in outcome.output
    assert ("no race on a plain variable" in outcome.output) == (program == "handover")


@pytest.mark.parametrize(
    ("program", "words"),
    [
        ("query", "call torch.cuda.default_stream().wait_stream(side)"),
        ("lock", "race on 16 bytes of a tensor on cuda:0"),
        ("timeout", "race on 16 bytes of a tensor on cuda:0"),
        ("deadlock", "deadlock"),
        ("values", "the product came first"),
    ],
)
def test_search_finds_what_one_run_passes_and_its_token_replays(program: str, words: str) -> None:
    assert programs.run(SCRIPT, program).status == 0
    found = programs.run_under([*SEARCH, "--no-shrink"], SCRIPT, program)
    assert found.status == 1, found.output
    replayed = programs.run(SCRIPT, program, STREAMSIM_REPLAY=re.findall(r"--replay (\S+)", found.output)[0])
    assert replayed.status != 0
    for expected in [words, *programs.marked_lines(SCRIPT, program)]:
        assert expected in found.output
        assert expected in replayed.output


@pytest.mark.parametrize(("program", "reason"), [("two_devices", "autograd's threads"), ("fork", "it forks")])
def test_what_cannot_be_reordered_is_incomplete(program: str, reason: str) -> None:
    outcome = programs.run_under(["run", "-n", "2", "--verified"], SCRIPT, program)
    assert outcome.status == 3, outcome.output
    assert reason in outcome.output


def test_search_of_the_command_itself() -> None:
    case = SCRIPT.parents[1] / "cases" / "missing_wait_stream.py"
    outcome = programs.run_command("streamsim", *SEARCH, "--no-shrink", "streamsim", "python", str(case))
    assert outcome.status == 1, outcome.output
    assert "call side.wait_stream(torch.cuda.default_stream())" in outcome.output
    assert "streamsim run --replay" in outcome.output
