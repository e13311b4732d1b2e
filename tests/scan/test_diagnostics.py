import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.scan.diagnostics import Diagnostic, diagnostics


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("./src/a b.x:12:5: F401 [*] `os` is unused\nFound 1 error.", "F401 `os` is unused"),
        ("src/a b.x:12: error: Bad type  [arg-type]\nsrc/a b.x:12: note: See the docs", "Bad type [arg-type]"),
        ("/workspace/repo/src/a b.x\n  /workspace/repo/src/a b.x:12:5 - error: Bad type", "Bad type"),
        ("src/a b.x(12,5): error TS2322: Bad type", "TS2322: Bad type"),
        ("\x1b[96msrc/a b.x\x1b[0m:\x1b[93m12\x1b[0m:5 - error TS2322: Bad type\r\n", "TS2322: Bad type"),
        (
            "\n/workspace/repo/src/a b.x\n  12:5  error  'x' is unused  no-unused\n\n1 problem",
            "'x' is unused no-unused",
        ),
        ("error: unused `x`\n  --> src/a b.x:12:5\n   |\nnote: set here\n  --> src/lib.x:1:1", "unused `x`"),
        ("F401 [*] `os` is unused\n --> src/a b.x:12:8\n  |\n12 | import os", "F401 `os` is unused"),
        ("# example/app\nvet: src/a b.x:12:5: undefined: x", "undefined: x"),
        ("src/a b.x:12:5 lint/style/useConst  FIXABLE  ━━━━━━", "lint/style/useConst"),
    ],
)
def test_each_layout_is_read(output, message):
    assert list(diagnostics(output)) == [Diagnostic("src/a b.x", 12, message)]


PIECES = ["a.py", ":", "1", "9" * 20, "(", ")", ",", " ", "\n", " --> ", "error ", "note", "\x1b[0m", "-"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_output_gives_one_line_messages_with_a_place(output):
    for found in diagnostics(output):
        assert found.path and found.line >= 0 and found.message and "\n" not in found.message
