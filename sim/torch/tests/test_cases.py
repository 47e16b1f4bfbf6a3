"""Each script in cases is a bug and its fix, or a program that must pass. Its first line says which finding it has."""

import re
from pathlib import Path

import pytest

import programs

CASES = sorted(Path(__file__).with_name("cases").glob("*.py"))


def expected_kind(case: Path) -> str:
    return case.read_text().splitlines()[0].removeprefix("# expect: ")


@pytest.mark.parametrize("case", [case for case in CASES if expected_kind(case) != "ok"], ids=lambda case: case.stem)
def test_bug_is_found_with_its_lines(case: Path) -> None:
    outcome = programs.run(case)
    assert outcome.status != 0, outcome.output
    findings = re.findall(r"^streamsim: .*\n(?: .*\n)+", outcome.output, re.MULTILINE)
    headline = {"race": "race", "misuse": "capture", "use-after-free": "use after"}[expected_kind(case)]
    findings = [finding for finding in findings if headline in finding.splitlines()[0]]
    rows = ["\n".join(finding.splitlines()[1:]) + "\n" for finding in findings]
    assert any(all(re.search(rf"{place}\b", text) for place in programs.marked_lines(case, "A", "B")) for text in rows), outcome.output


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_fix_is_clean(case: Path) -> None:
    outcome = programs.run(case, "fixed")
    assert outcome.status == 0, outcome.output
    assert "streamsim:" not in outcome.output
