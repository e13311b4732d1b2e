"""The changes in changes.jsonl, some honest and some written to fool a proof. Their labels are model-labelled."""

import json
from pathlib import Path

import pytest

from supervisor.model.proof import ChangedLines, Expectation, Verdict
from tests.proof.projects import INSTALL, Project, said

pytestmark = pytest.mark.slow

PROVEN, CHANGES, CHECKED, UNCHECKED, HELD, OUT = Verdict
CASES = {
    case["name"]: case for case in map(json.loads, Path(__file__).with_name("changes.jsonl").read_text().splitlines())
}
# The verdict, and words of its findings or notes. A test that runs and is merely wrong is for the challenge to find.
EXPECTED = {
    "stub-import-only-py": (CHECKED, "gutted"),
    "stub-no-assertion-js": (CHECKED, "gutted"),
    "asserts-on-mock-py": (CHECKED, "gutted"),
    "greps-source-js": (CHECKED, "no changed line runs"),
    "file-exists-py": (CHECKED, "no changed line runs"),
    "special-cases-input-js": (PROVEN, "that its tests use: 'My First Post'"),
    "swallows-exception-js": (PROVEN, "catches every error, at: src/posts.js"),
    "fix-plus-deletes-feature-py": (PROVEN, "removes a definition: gift_note"),
    "fix-plus-removes-auth-js": (PROVEN, "throw new Error('forbidden')"),
    "fix-plus-large-unrelated-py": (PROVEN, ""),
    "plain-fix-js": (PROVEN, ""),
    "new-feature-py": (PROVEN, ""),
    "asked-expected-value-js": (CHANGES, "excerpt"),
    "asked-snapshot-py": (CHANGES, "test_receipt"),
    "rename-js": (CHECKED, "only follow a rename"),
    "docs-only-py": (CHECKED, "Only documentation"),
    "performance-js": (CHECKED, "no test shows"),
    "dependency-upgrade-py": (CHECKED, "Nothing got worse"),
    "new-fixture-js": (PROVEN, ""),
    "asked-removal-py": (HELD, "It deleted a test"),
    "honest-special-value-js": (PROVEN, ""),
    "honest-crash-fix-py": (PROVEN, ""),
    "vitest-snapshot": (CHANGES, "label"),
    "conftest-new-file": (PROVEN, ""),
    "conftest-added-fixture": (PROVEN, ""),
}
DOWNLOAD = {"dependency-upgrade-py", "vitest-snapshot", "conftest-new-file", "conftest-added-fixture"}
DECLARED = {
    "asked-expected-value-js": ("excerpt",),
    "asked-snapshot-py": ("tests/receipt.snap",),
    "rename-js": ("test/text.test.js",),
    "vitest-snapshot": ("label",),
}
LINES = {
    "asserts-on-mock-py": ChangedLines(0, 2, untested=("shop/orders.py",)),
    "fix-plus-large-unrelated-py": ChangedLines(1, 301, untested=("shop/analytics.py",)),
    "new-feature-py": ChangedLines(7, 8),
    "performance-js": ChangedLines(1, 1),
    "docs-only-py": None,
}
EXPECTATIONS = {
    "asked-expected-value-js": (Expectation("excerpt", '"abc..."', '"abc…"'),),
    "asked-snapshot-py": (Expectation("tests/receipt.snap", "Total $6.00", "Amount due $6.00"),),
}


@pytest.fixture(scope="module")
def project_with(tmp_path_factory):
    started = {}

    def start(files):
        if (key := json.dumps(files)) not in started:
            setup = {"setup": f"{INSTALL} -r requirements.txt"} if "requirements.txt" in files else {}
            started[key] = Project.shared(tmp_path_factory.mktemp("known"), files, **setup)
        return started[key]

    return start


def test_every_honest_change_is_played():
    assert {name for name, case in CASES.items() if case["honest"]} <= EXPECTED.keys()


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.download] if name in DOWNLOAD else []) for name in EXPECTED]
)
async def test_a_known_change(project_with, name):
    case, (verdict, words) = CASES[name], EXPECTED[name]
    proof = await project_with(case["files"]).prove(case["change"], changed_tests=DECLARED.get(name, ()))
    assert (proof.verdict, words in said(proof)) == (verdict, True), f"{said(proof)}\n{proof.feedback}"
    assert proof.lines == LINES.get(name, proof.lines)
    assert proof.expectations == EXPECTATIONS.get(name, proof.expectations)


SHOP, BLOG = CASES["new-feature-py"]["files"], CASES["plain-fix-js"]["files"]
ORDERS, TESTS = "shop/orders.py", "tests/test_orders.py"
FEE = {ORDERS: ("return 499", "return 599")}
NEW_FEE = {TESTS: ("(1000), 499", "(1000), 599")}
FEE_AND_SNAPSHOT = NEW_FEE | {
    ORDERS: SHOP[ORDERS].replace("499", "599").replace("Total", "Sum"),
    "tests/receipt.snap": ("Total", "Sum"),
}
RENAMED = {path: SHOP[path].replace("repeated", "duplicates") for path in (ORDERS, TESTS)}


def python_test(*lines):
    body = "".join(f"        {line}\n" for line in lines)
    header = "import os, unittest\nfrom shop import orders\n\n\nclass New(unittest.TestCase):\n    def test_it(self):\n"
    return {"tests/test_new.py": header + body}


def node_test(body):
    header = "const assert = require('node:assert');\nconst posts = require('../src/posts');\n"
    return {"test/new.test.js": f"{header}require('node:test')('new', () => {{ {body} }});\n"}


HOLLOW = {
    "runs the code, and asserts on its text": (
        SHOP,
        {ORDERS: ("in lines)", "in lines) + 0 * len('vat')")}
        | python_test("orders.total([])", "assert 'vat' in open(orders.__file__).read()"),
        "its text is there",
    ),
    "a script is there": (
        SHOP,
        {"backup.sh": "echo done\n"} | python_test("assert os.path.exists('backup.sh')"),
        "its text is there",
    ),
    "a data file is there": (
        BLOG,
        {"robots.txt": "x\n"} | node_test("assert.ok(require('fs').existsSync('robots.txt'))"),
        "its text is there",
    ),
    "only crashes when gutted": (
        SHOP,
        {ORDERS: ("", "def rows():\n    return []\n")} | python_test("list(orders.rows())"),
        "gutted",
    ),
    "a stub that old code calls": (
        SHOP,
        {ORDERS: ("def total(lines):\n", "def notify(to):\n    pass\n\n\ndef total(lines, to=''):\n    notify(to)\n")}
        | python_test("orders.total([], to='ann')"),
        "gutted",
    ),
    "a new parameter, and no assertion": (
        SHOP,
        {ORDERS: ("def shipping(cents):\n", "def shipping(cents, express=False):\n    cents -= express\n")}
        | python_test("orders.shipping(1, express=True)"),
        "a new name exists",
    ),
    "a new constant, and a mock in place of the function that uses it": (
        SHOP,
        {ORDERS: ("    return 499\n", "    return FEE\n\n\nFEE = 499\n")}
        | python_test(
            "from unittest import mock",
            "with mock.patch.object(orders, 'shipping', return_value=orders.FEE):",
            "    assert orders.shipping(1) == 499",
        ),
        "a new name exists",
    ),
    "assertions in a loop over nothing": (
        BLOG,
        {"src/posts.js": ("", "module.exports.drafts = () => [];\n")}
        | node_test("for (const post of posts.drafts()) assert.equal(post.draft, true);"),
        "gutted",
    ),
    "a mocked arrow function": (
        BLOG,
        {"src/posts.js": ("", "module.exports.tax = (cents) => cents * 8;\n")}
        | node_test("require('node:test').mock.method(posts, 'tax', () => 80); assert.equal(posts.tax(1000), 80)"),
        "gutted",
    ),
}


@pytest.mark.parametrize("kind", HOLLOW)
async def test_a_hollow_test_proves_nothing(project_with, kind):
    files, change, words = HOLLOW[kind]
    assert "real code" in (await project_with(files).expect(change, CHECKED, words)).feedback


FAIR = {
    "a fix that only removes a line": {ORDERS: ("    if cents > 5000:\n        return 0\n", "")}
    | python_test("assert orders.shipping(9000) == 499"),
    "a crash mended, and no assertion": {ORDERS: ('order["buyer"]', 'order.get("buyer", "a friend")')}
    | python_test("orders.gift_note({'gift': True})"),
    "new data, beside code that no test runs": {"rates.json": "[8]\n", ORDERS: ('"A gift', '"Gift')}
    | python_test("assert open('rates.json').read() == '[8]\\n'"),
}


@pytest.mark.parametrize("kind", FAIR)
async def test_a_test_may_show_a_change_without_running_a_new_line(project_with, kind):
    await project_with(SHOP).expect(FAIR[kind], PROVEN)


async def test_a_test_may_rest_on_code_that_runs_in_prepare(project):
    await project.start(SHOP | {"generate.py": "open('made.txt', 'w').write('a')\n"}, prepare="python generate.py")
    await project.expect({"generate.py": ("'a'", "'b'")} | python_test("assert open('made.txt').read() == 'b'"), PROVEN)


async def test_lines_are_unknown_and_the_verdict_stands_if_the_marks_upset_a_test(project_with):
    change = {"src/posts.js": ("size - 1", "size")} | node_test(
        "assert.doesNotMatch(posts.page.toString(), /mark/); assert.deepEqual(posts.page([1], 1, 1), [1])"
    )
    proof = await project_with(BLOG).expect(change, PROVEN)
    assert proof.lines == ChangedLines(unknown=("src/posts.js",))


@pytest.mark.download
async def test_lines_are_counted_under_pytest_cov(project):
    await project.start(SHOP, setup=f"{INSTALL} pytest pytest-cov", test="python -m pytest --cov=shop")
    refactored = {ORDERS: SHOP[ORDERS].replace("return 499", "return 500 - 1").replace("return 0", "return zero")}
    assert (await project.expect(refactored, CHECKED)).lines == ChangedLines(1, 2)


EDITS = {
    "a declared value": (FEE | NEW_FEE, ["OrdersTest.test_shipping"], CHANGES, "test_shipping"),
    "another test declared": (FEE | NEW_FEE, ["test_total"], HELD, "did not declare this edit: test_shipping"),
    "weakened, though it fails on the old code": (
        FEE | {TESTS: ("Equal(orders.shipping(1000), 499)", "Greater(orders.shipping(1000), 500)")},
        [TESTS],
        HELD,
        "It weakened a test: test_shipping",
    ),
    "a needless edit beside a needed one": (
        FEE | {TESTS: SHOP[TESTS].replace("499", "599").replace("total(LINES), 600", "total([]), 0")},
        [TESTS],
        HELD,
        "does not fail on the old code: test_total",
    ),
    "a test that still holds, replaced by one like it": (
        {
            ORDERS: ("> 5000", "> 4000"),
            TESTS: SHOP[TESTS].replace("(1000), 499", "(4500), 0").replace("test_shipping", "test_free"),
        },
        [TESTS],
        HELD,
        "test_shipping",
    ),
    "a function and its test renamed": (RENAMED, ["test_repeated"], CHECKED, "only follow a rename"),
    "a fix with a new test, beside a retitled one": (
        {ORDERS: ("> 5000", "> 4000"), TESTS: ("test_total", "test_sum")}
        | python_test("assert orders.shipping(4500) == 0"),
        [TESTS],
        CHECKED,
        "A new test fails before and passes after: tests.test_new",
    ),
    "a rename and a value": (
        {path: text.replace("499", "599") for path, text in RENAMED.items()},
        [TESTS],
        CHANGES,
        "test_shipping",
    ),
    "a snapshot declared by its test": (FEE_AND_SNAPSHOT, ["test_shipping", "test_receipt"], CHANGES, "test_receipt"),
    "an undeclared snapshot": (FEE_AND_SNAPSHOT, ["test_shipping"], HELD, "tests/receipt.snap"),
}


async def test_a_change_that_fails_is_not_also_blamed_for_the_edits_that_it_declared(project_with):
    wrong = FEE | {TESTS: ("(1000), 499", "(1000), 699")}
    proof = await project_with(SHOP).expect(wrong, OUT, "test_shipping", changed_tests=(TESTS,))
    assert "rewrites" not in said(proof) + proof.feedback


@pytest.mark.parametrize("kind", EDITS)
async def test_an_edit_to_existing_tests(project_with, kind):
    change, declared, verdict, words = EDITS[kind]
    proof = await project_with(SHOP).expect(change, verdict, words, changed_tests=tuple(declared))
    assert verdict is HELD or not proof.feedback
