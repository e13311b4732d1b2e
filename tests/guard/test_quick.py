"""The guard's stand-ins for the standard library do as the real things do, and the hook needs no others."""

import copy
import json
import subprocess
import sys
import typing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from guards import quick

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)
EDGES = st.sampled_from([b"", b" ", b"\n", b"\x0b", b"}", b"1", b"\xff", b"\xef\xbb\xbf"])


def outcome(work, *arguments, **named):
    try:
        return repr(work(*arguments, **named))
    except ValueError as error:
        return type(error)


@settings(max_examples=60)
@given(VALUES, st.booleans(), EDGES, EDGES, st.integers(0, 2))
def test_json_is_read_as_the_standard_library_reads_it(value, escaped, before, after, cut):
    whole = json.dumps(value, ensure_ascii=escaped).encode()
    raw = before + whole[: len(whole) - cut] + after
    assert outcome(quick.read_json, raw, sorted) == outcome(json.loads, raw, object_hook=sorted)


def record(base):
    class Point(base):
        x: int
        y: int = 2
        z: int = 3

    return Point


@pytest.mark.parametrize(
    "use",
    [
        lambda kind: kind(1),
        lambda kind: kind(1, z=5),
        lambda kind: kind(y=0, x=1)._replace(z=None, x=4),
        lambda kind: (kind(7, 8).y, kind(1) == kind(1, 2), hash(kind(1))),
        lambda kind: copy.deepcopy(kind(7, 8)),
    ],
)
def test_a_record_is_a_named_tuple(use):
    assert use(record(quick.NamedTuple)) == use(record(typing.NamedTuple))


@pytest.mark.parametrize(
    "misuse",
    [
        lambda kind: kind(),
        lambda kind: kind(1, x=1),
        lambda kind: kind(1, 2, 3, 4),
        lambda kind: kind(1)._replace(w=1),
        lambda kind: setattr(kind(1), "x", 2),
    ],
)
def test_a_misused_record_fails(misuse):
    with pytest.raises((TypeError, AttributeError)):
        misuse(record(quick.NamedTuple))


def run_bare(code, stdin):
    """With no site, so that nothing but the guard imports anything."""
    bare = [sys.executable, "-S", "-c", f"import sys; from guards import hook; {code}"]
    return subprocess.run(bare, input=stdin, capture_output=True, text=True, cwd=Path(__file__).parents[2])


def test_an_ordinary_command_loads_none_of_the_slow_modules():
    event = {"cwd": "/srv/app", "tool_name": "Bash", "tool_input": {"command": "git status && ls -l | head > out"}}
    code, *loaded = run_bare("print(hook._exit_code(), *sys.modules)", json.dumps(event)).stdout.split()
    assert code == "0" and not {"typing", "re", "enum", "json", "collections", "functools"} & {*loaded}


def test_broken_json_is_named_even_though_json_was_not_loaded():
    done = run_bare("hook.main()", '{"cwd": "/srv')
    assert done.returncode == 2 and "Unterminated string" in done.stderr
