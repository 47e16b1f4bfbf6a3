from pathlib import Path

import pytest

import programs

RANKS = Path(__file__).with_name("ranks")


def assert_clean(outcomes: list[programs.Outcome]) -> None:
    output = "\n".join(outcome.output for outcome in outcomes)
    assert all(outcome.status == 0 for outcome in outcomes), output
    assert "streamsim:" not in output


@pytest.mark.parametrize("ranks", [2, 3])
def test_collectives_give_their_values(ranks: int) -> None:
    assert_clean(programs.run_ranks(RANKS / "collectives.py", ranks=ranks))


@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize("wrapper", ["ddp", "fsdp1", "fsdp2"])
def test_training_is_clean_and_matches_the_cpu(wrapper: str, ranks: int) -> None:
    assert_clean(programs.run_ranks(RANKS / "training.py", wrapper, ranks=ranks))


def test_fsdp2_races_without_one_of_its_waits() -> None:
    outcomes = programs.run_ranks(RANKS / "training.py", "fsdp2", "without-wait", ranks=2)
    output = "".join(outcome.output for outcome in outcomes)
    assert ": race on" in output
    assert "_fsdp_collectives.py" in output


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("kind", "rank 0 calls all_reduce (sum) of 4 float32 in the group '0' of ranks [0, 1] where rank 1 calls broadcast"),
        ("size", "where rank 1 calls all_reduce (sum) of 3 float32"),
        ("order", "come in different orders"),
        ("missing", "rank 1 has ended without doing so"),
        ("cycle", "the ranks wait for each other"),
        ("unwaited", "call wait() on the work"),
    ],
)
def test_mistake_is_a_finding_with_its_lines(mistake: str, words: str) -> None:
    script = RANKS / "mistakes.py"
    outcomes = programs.run_ranks(script, mistake, ranks=2)
    output = "".join(outcome.output for outcome in outcomes)
    assert outcomes[0].status != 0, output
    assert words in output
    for number, line in enumerate(script.read_text().splitlines(), 1):
        assert not line.endswith(f"# {mistake}") or f"mistakes.py:{number}\n" in output, output
