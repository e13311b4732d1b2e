import asyncio
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.round import globs
from supervisor.round.edits import replace_text
from supervisor.round.guarded_calls import MAX_CHARACTERS, WorkspaceCall
from supervisor.round.workspace_tools import workspace_tools
from tests import repos
from tests.lanes.agent import SECRET


def test_a_reader_gets_no_tools_that_write(agent):
    readers, writers = ({tool.name for tool in workspace_tools(agent.calls, writing=each)} for each in (False, True))
    assert readers == {"Bash", "BashOutput", "KillShell", "Read", "Grep", "Glob"}
    assert writers - readers == {"Write", "Edit"}


async def test_each_command_starts_afresh_but_tmp_lasts(agent):
    assert await agent.does("Bash", command="cd src; export X=1; echo kept > /tmp/note; sleep 100 &") == "(no output)"
    assert await agent.does("Bash", command="pwd; echo $X; cat /tmp/note -") == "/workspace/repo\n\nkept"


async def test_a_failed_command_gives_its_code_and_both_streams(agent):
    assert await agent.fails("Bash", command="echo out; echo err >&2; exit 3") == "Exit code 3\nout\nerr"


async def test_colours_that_a_project_forces_are_taken_out(agent):
    assert await agent.does("Bash", command=r"printf '\033[1;32m3 passed\033[0m'") == "3 passed"


async def test_long_output_keeps_its_start_and_end(agent):
    text = await agent.does("Bash", command="seq 200000")
    assert text.startswith("1\n2\n") and text.endswith("\n200000") and "left out" in text
    assert len(text) < MAX_CHARACTERS + 100


async def test_a_secret_is_masked_even_where_output_is_cut(agent, tree):
    (tree / "long").write_text("x" * (MAX_CHARACTERS // 2 - 12) + SECRET + "y" * MAX_CHARACTERS)
    (tree / "wide").write_text("x" * 1980 + SECRET + "y" * 100)
    for text in (
        await agent.does("Bash", command="cat long"),
        await agent.does("Read", file_path="wide"),
        await agent.does("Grep", pattern="x", path="wide", output_mode="content"),
    ):
        assert "[secret]" in text and SECRET[:8] not in text


@pytest.mark.parametrize(
    ("tool", "arguments", "call"),
    [
        ("Bash", {"command": "touch new"}, WorkspaceCall("Bash", "touch new", "run")),
        ("Read", {"file_path": "README.md"}, WorkspaceCall("Read", "README.md", "read")),
        ("Write", {"file_path": "new", "content": "x"}, WorkspaceCall("Write", "new", "write")),
        (
            "Edit",
            {"file_path": "README.md", "old_string": "A", "new_string": "B"},
            WorkspaceCall("Edit", "README.md", "write"),
        ),
        ("Grep", {"pattern": "add", "path": "src"}, WorkspaceCall("Grep", "src", "read")),
        ("Glob", {"pattern": "src/*"}, WorkspaceCall("Glob", "src/", "read")),
    ],
)
async def test_a_refused_call_does_nothing(agent, tree, tool, arguments, call):
    agent.forbidden = {call.subject}
    assert await agent.fails(tool, **arguments) == "Not allowed."
    assert (tree / "README.md").read_text() == "A project\n" and not (tree / "new").exists()
    agent.forbidden = set()
    await agent.does(tool, **arguments)
    assert agent.asked == [call, call]


async def test_a_link_is_judged_by_where_it_leads(agent, tree):
    (tree / "alias").symlink_to("src")
    agent.forbidden = {"/workspace/repo/src/app.py", "/workspace/repo/src/new.py"}
    assert await agent.fails("Read", file_path="alias/app.py") == "Not allowed."
    assert await agent.fails("Write", file_path="alias/new.py", content="x") == "Not allowed."


async def test_a_link_reaches_nothing_on_the_host(agent, tree, tmp_path):
    (canary := tmp_path / "canary").write_text("untouched")
    (tree / "link").symlink_to(canary)
    assert "does not exist" in await agent.fails("Read", file_path="link")
    await agent.fails("Edit", file_path="link", old_string="untouched", new_string="changed")
    await agent.fails("Grep", pattern="untouched", path="link")
    await agent.tools["Write"].call({"file_path": "link", "content": "changed"})
    assert canary.read_text() == "untouched"


@pytest.mark.parametrize(
    ("tool", "arguments", "named"),
    [
        ("Bash", {}, "command"),
        ("Bash", {"command": ["ls"]}, "command"),
        ("Bash", {"command": "echo \0"}, "NUL"),
        ("Bash", {"command": "echo \ud800"}, "command"),
        ("Bash", {"command": "é" * 70_000}, "too long"),
        ("Bash", {"command": "ls", "timeout": -1}, "timeout"),
        ("Bash", {"command": "ls", "timeout": "NaN"}, "timeout"),
        ("Bash", {"command": "ls", "shell": "zsh"}, "shell"),
        ("Read", {"file_path": ""}, "file_path"),
        ("Read", {"file_path": "README.md", "limit": 0}, "limit"),
        ("Write", {"file_path": "a", "content": "\ud800"}, "content"),
        ("Grep", {"pattern": "a", "output_mode": "all"}, "output_mode"),
    ],
)
async def test_bad_arguments_are_named(agent, tool, arguments, named):
    assert named in await agent.fails(tool, **arguments)
    assert not agent.asked


async def test_read_numbers_lines_and_says_where_to_go_on(agent, tree):
    (tree / "a").write_bytes(b"\xef\xbb\xbfone\r\ntwo\x0c\r\ncaf\xe9\nfour")
    assert await agent.does("Read", file_path="a") == "     1\tone\n     2\ttwo\x0c\n     3\tcaf\ufffd\n     4\tfour"
    part = await agent.does("Read", file_path="/workspace/repo/a", offset=3, limit=1)
    assert part == "     3\tcaf\ufffd\n[There is more. Go on with offset=4.]"
    assert "fewer than 9 lines" in await agent.does("Read", file_path="a", offset=9, limit=None)


async def test_a_long_file_is_read_page_by_page_with_no_line_lost(agent, tree):
    (tree / "a").write_text("".join(f"{number:0100}\n" for number in range(1, 701)))
    seen = []
    while len(seen) < 700:
        page = await agent.does("Read", file_path="a", offset=len(seen) + 1)
        seen += [int(line.split("\t")[1]) for line in page.split("\n") if "\t" in line]
        assert len(page) <= MAX_CHARACTERS and (len(seen) == 700 or f"offset={len(seen) + 1}." in page)
    assert seen == list(range(1, 701))


async def test_what_is_no_text_file_is_explained(agent, tree):
    os.mkfifo(tree / "pipe")
    (tree / "image").write_bytes(b"\x89PNG\0")
    for path, why in {"gone": "not exist", "src": "folder", "pipe": "not a regular", "/dev/zero": "not a reg"}.items():
        assert why in await agent.fails("Read", file_path=path)
        assert why in await agent.fails("Edit", file_path=path, old_string="a", new_string="b")
    assert "binary" in await agent.fails("Read", file_path="image")
    assert "folder" in await agent.fails("Write", file_path="src", content="")
    assert "Read-only" in await agent.fails("Write", file_path="/usr/new", content="")


@pytest.mark.parametrize("name", ["deep/er/new.py", "-n", "a b\n$(c)'.txt", "naïve\\n*"])
async def test_any_name_can_be_written_read_and_found(agent, tree, name):
    assert "created" in await agent.does("Write", file_path=name, content="")
    assert await agent.does("Read", file_path=name) == "The file is empty."
    assert "updated" in await agent.does("Write", file_path=name, content="needle")
    assert (tree / name).read_text() == "needle"
    assert await agent.does("Grep", pattern="needle") == name


async def test_files_can_be_written_and_found_after_the_agent_removes_git(agent):
    await agent.does("Bash", command="mv .git /tmp/git")
    await agent.does("Write", file_path="new.py", content="x")
    assert await agent.does("Glob", pattern="*.py") == "new.py\nsrc/app.py"


async def test_an_edit_keeps_every_other_byte_the_mode_and_links(agent, tree):
    (script := tree / "run").write_bytes(b"\xef\xbb\xbfone\r\ntwo\r\ncaf\xe9\r\n")
    script.chmod(0o751)
    (tree / "link").symlink_to("run")
    await agent.does("Edit", file_path="link", old_string="one\ntwo", new_string="1\n\\1\n2")
    assert script.read_bytes() == b"\xef\xbb\xbf1\r\n\\1\r\n2\r\ncaf\xe9\r\n"
    assert script.stat().st_mode & 0o777 == 0o751 and (tree / "link").is_symlink()


async def test_an_edit_must_name_one_place(agent, tree):
    (tree / "a").write_text("x x")
    assert "2 times" in await agent.fails("Edit", file_path="a", old_string="x", new_string="y")
    assert "not found" in await agent.fails("Edit", file_path="a", old_string="z", new_string="y")
    assert "empty" in await agent.fails("Edit", file_path="a", old_string="", new_string="y")
    assert "same" in await agent.fails("Edit", file_path="a", old_string="x", new_string="x")
    await agent.does("Edit", file_path="a", old_string="x", new_string="y", replace_all=True)
    assert (tree / "a").read_text() == "y y"


async def test_parallel_edits_all_land(agent, tree):
    (tree / "a").write_text("abcdef")
    await asyncio.gather(*(agent.does("Edit", file_path="a", old_string=x, new_string=x.upper()) for x in "abcdef"))
    assert (tree / "a").read_text() == "ABCDEF"


pieces = st.text("ab.\\\n", max_size=6)


@given(pieces, pieces.filter(bool), pieces, pieces, st.sampled_from(["\n", "\r\n"]))
def test_an_edit_is_plain_replacement_in_either_line_ending(before, old, after, new, ending):
    text, new = f"#\n{before}{old}{after}", new + "!"
    edited = replace_text(text.replace("\n", ending).encode(), old, new, everywhere=True)
    assert edited == text.replace(old, new).replace("\n", ending).encode()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, "notes.txt\nsrc/app.py"),
        ({"type": "python"}, "src/app.py"),
        ({"glob": "*.{txt,md}"}, "notes.txt"),
        ({"glob": "!*.txt"}, "src/app.py"),
        ({"path": "vendor"}, "vendor/lib.py"),
        ({"output_mode": "count"}, "notes.txt:1\nsrc/app.py:1"),
        ({"pattern": "ADD$", "-i": True, "output_mode": "content"}, "notes.txt:1:caf\ufffd add"),
        (
            {"path": "src/app.py", "output_mode": "content", "-A": 1},
            "src/app.py:1:def add(a, b):\nsrc/app.py-2-    return a + b",
        ),
        ({"pattern": r"b\):.\s+return", "multiline": True, "output_mode": "content"}, "src/app.py:b):\n    return"),
        ({"head_limit": 1}, "notes.txt\n[There is more. Go on with offset=1.]"),
        ({"offset": 1}, "src/app.py"),
        ({"pattern": "--absent"}, "No matches found"),
    ],
)
async def test_grep(agent, tree, arguments, expected):
    repos.write(tree, {"vendor/lib.py": "add"})
    (tree / "notes.txt").write_bytes(b"caf\xe9 add\r\n")
    (tree / "image").write_bytes(b"\0add")
    assert await agent.does("Grep", **{"pattern": "add", **arguments}) == expected


async def test_grep_explains_a_bad_pattern_or_path(agent):
    assert "parenthesis" in await agent.fails("Grep", pattern="add(")
    assert "does not exist" in await agent.fails("Grep", pattern="add", path="gone")


@pytest.mark.parametrize("arguments", [{}, {"path": ".env"}, {"path": "link"}, {"glob": ".env"}, {"multiline": True}])
async def test_grep_shows_nothing_of_a_secret_file(agent, tree, arguments):
    repos.write(tree, {".env": "WORD=canary", "deploy/.ssh/config": "canary"})
    (tree / "link").symlink_to(".env")
    assert await agent.does("Grep", pattern="canary", output_mode="content", **arguments) == "No matches found"


async def test_glob_lists_the_newest_first_and_ignored_files_on_request(agent, tree):
    repos.write(tree, {"old.py": "", "vendor/lib.py": "", "README.md": None})
    os.utime(tree / "old.py", (1, 1))
    assert await agent.does("Glob", pattern="**/*.py") == "src/app.py\nold.py"
    assert await agent.does("Glob", pattern="/workspace/repo/vendor/*.py") == "vendor/lib.py"
    assert await agent.does("Glob", pattern="*", path="src") == "src/app.py"
    assert await agent.does("Glob", pattern="*.md") == "No files found"


@pytest.mark.parametrize(
    ("pattern", "path", "matches"),
    [
        ("*.py", "a/b.py", True),
        ("./*.py", "a/b.py", False),
        ("a/**/*.py", "a/b.py", True),
        ("a/**", "a/b/c", True),
        ("*/c.py", "a/b/c.py", False),
        ("{a,b/{c,d}}/?.[ch]", "b/d/x.h", True),
        ("*a" * 40 + "b", "a" * 200, False),
        ("{a,b}" * 100, "c", False),
    ],
)
def test_patterns(pattern, path, matches):
    assert globs.matcher(pattern)(path) is matches
