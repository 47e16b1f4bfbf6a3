from pathlib import Path

import pytest

import programs

RANKS = Path(__file__).with_name("ranks")


def assert_clean(outcomes: list[programs.Outcome]) -> None:
    output = "\n".join(outcome.output for outcome in outcomes)
    assert all(outcome.status == 0 for outcome in outcomes), output
    assert "streamsim:" not in output


def outcomes_of_mistake(mistake: str, ranks: int, words: str) -> list[programs.Outcome]:
    script = RANKS / "mistakes.py"
    outcomes = programs.run_ranks(script, mistake, ranks=ranks)
    output = "".join(outcome.output for outcome in outcomes)
    assert words in output
    for number, line in enumerate(script.read_text().splitlines(), 1):
        assert not line.endswith(f"# {mistake}") or f"mistakes.py:{number}\n" in output, output
    return outcomes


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
        ("device", "ranks 0 and 1 use the same GPU"),
        ("type", "rank 0 calls send of 4 bfloat16 to rank 1 in the group '0' where rank 1 calls recv of 4 float16"),
        ("scattered type", "where rank 1 calls all_to_all of bfloat16"),
        ("batch", "rank 0 waits for rank 1 in send of 4 float32 to rank 1 in the group '0' (batched), and rank 1 waits"),
        ("unwaited", "call wait() on the work"),
    ],
)
def test_mistake_is_a_finding_with_its_lines(mistake: str, words: str) -> None:
    assert outcomes_of_mistake(mistake, 2, words)[0].status != 0


@pytest.mark.parametrize(
    ("mistake", "ranks", "words"),
    [
        ("sends", 2, "rank 0 puts recv of 4 float32 from rank 1 in the group '0' behind send of 4 float32 to rank 1"),
        ("sends", 3, "rank 2 puts recv of 4 float32 from rank 1 in the group '0' behind send of 4 float32 to rank 0"),
        ("host", 2, "rank 1 puts recv of 4 float32 from rank 0 in the group '0' behind recv of 4 float32 from rank 0 in the group '1'"),
        ("streams", 3, "the ranks' streams wait for each other"),
        ("receives", 2, "to one batch_isend_irecv"),
        ("crossed", 2, "rank 1 puts recv of 4 float32 from rank 0 in the group '0' behind all_reduce"),
    ],
)
def test_streams_that_wait_for_each_other_fail_the_rank_that_closes_the_cycle(mistake: str, ranks: int, words: str) -> None:
    statuses = [outcome.status for outcome in outcomes_of_mistake(mistake, ranks, words)]
    assert sorted(statuses) == [0] * (ranks - 1) + [programs.FINDINGS]


def test_first_calls_of_pairs_wait_for_each_other_in_a_ring() -> None:
    outcomes = outcomes_of_mistake("first", 3, "the first call of its pair's communicator")
    assert all(outcome.status != 0 for outcome in outcomes)
