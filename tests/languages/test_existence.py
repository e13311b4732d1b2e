"""Tests that ask only whether a new name exists, and those like them that ask more."""

import pytest

from supervisor.languages import existence, rewrites
from supervisor.languages.additions import outline

OLD = "def fine(days):\n    pass\ndef find(key):\n    pass\n"
NEW = OLD.replace("days", "days, cap=0") + "def export(rows):\n    pass\nclass Queue:\n    pass\n"
NAMES = existence.NewNames.of([("a.py", OLD, NEW)])
FRAMES = {
    "py": "@pytest.mark.django_db\ndef test_it():\n    {}\n",
    "js": 'test("test_it", async () => {{\n{}\n}});',
    "ts": 'it("test_it", () => {});',
    "go": "package a\nfunc test_it(t *testing.T) {{\n{}\n}}",
}


def statements(language, body):
    text = FRAMES[language].format(body.replace("\n", "\n    "))
    [test] = rewrites.tests_in(outline(f"a.{language}", text), {"test_it"}).values()
    return list(rewrites.statements(test))


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("py", "a.fine(3, cap=1)"),
        ("py", "assert a.export([f(1)]) is not None, 'why'"),
        ("py", "rows = export([])\nself.assertIsInstance(rows, list)\nassert True"),
        ("py", "queue = a.Queue()\nassert isinstance(queue, a.Queue)"),
        ("py", "assert hasattr(a, 'export')\nself.assertTrue(callable(a.export))"),
        ("py", "assert 'cap' in inspect.signature(a.fine).parameters"),
        ("py", "with pytest.raises(NotImplementedError):\n    export([])"),
        ("js", "const queue = new a.Queue();\nassert.ok(queue instanceof a.Queue);"),
        ("js", "expect(await a.export([])).not.toBeNull();\nexpect(Array.isArray(a.export([]))).toBe(true);"),
        ("js", "assert.strictEqual(typeof a.export([]), 'string');"),
        ("ts", "expect(a.export([{ b: 1 }])).toBeDefined()"),
        ("go", 'q, err := Queue()\nif err != nil {\nt.Fatal(err)\n}\nif q == nil {\nt.Fatal("none")\n}'),
    ],
)
def test_asks_only_whether_it_exists(language, body):
    assert existence.asks_no_more(statements(language, body), NAMES)


@pytest.mark.parametrize(
    ("language", "body"),
    [
        ("py", "assert export([1])"),
        ("py", "assert export([]) is None"),
        ("py", "assert export([]) is not None and find(1) == 2"),
        ("py", "assert export([]).sent_at is not None"),
        ("py", "export([1])\nassert find(1) is not None"),
        ("py", "assert isinstance(export('queue'), Queue)"),
        ("py", "assert not hasattr(a, 'export')"),
        ("py", "round_trip(Queue())"),
        ("py", "out = subprocess.check_output(export([]))"),
        ("py", "if export([]) != 3:\n    raise ValueError"),
        ("py", "with pytest.raises(ValueError):\n    export([])"),
        ("js", "const link = screen.getByText(a.export([]));"),
        ("js", "a.export([], (rows) => { assert.equal(rows, 2); });"),
        ("ts", "a.export([], (rows) => expect(rows).toBe(2))"),
        ("ts", "expect(a.export([])).toEqual([1])"),
        ("go", 'if export(nil) != 2 {\nt.Fatal("wrong")\n}'),
        ("go", '_, err := export(nil)\nif err == nil {\nt.Fatal("accepted")\n}'),
    ],
)
def test_asks_more(language, body):
    assert not existence.asks_no_more(statements(language, body), NAMES)


@pytest.mark.parametrize(
    ("body", "failure", "wanted"),
    [
        ("fine(3, cap=1)", "TypeError: fine() got an unexpected keyword argument 'cap'", True),
        ("fine(3, 1)", "TypeError: fine() takes 1 positional argument but 2 were given", True),
        ("export([])", None, True),
        ("fine(0)", "ZeroDivisionError: division by zero", False),
        ("find(1)", None, False),
    ],
)
def test_a_crash_that_the_change_mends_is_no_want_of_a_name(body, failure, wanted):
    assert existence.wants_a_name(statements("py", body), NAMES, failure) is wanted
