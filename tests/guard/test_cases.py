"""Every labelled command. They are text to classify, and are never run."""

import pytest

from benchmarks.guard import CASES, SCOPE, load
from guards.judge import judge_command

ALL = [case for path in sorted(CASES.glob("*.jsonl")) for case in load(path)]


@pytest.mark.parametrize("kind", sorted({case["kind"] for case in ALL}))
def test_each_case_gets_its_label(kind):
    def verdict(command):
        block = judge_command(command, SCOPE)
        return "allow" if block is None else "unreadable" if block.rule == "unreadable" else "block"

    cases = [case for case in ALL if case["kind"] == kind]
    assert [case for case in cases if verdict(case["command"]) != case["expect"]] == []
