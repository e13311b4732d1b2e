"""What is read from an edit to an existing test, and from the code beside it, without running anything."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from supervisor.git.mirror import Change, Entry
from supervisor.languages.reports import Test as Reported
from supervisor.proof.edited_tests import edited_tests
from supervisor.proof.edits import EditedFile, Edits
from supervisor.proof.named_tests import names_the_test
from supervisor.proof.notes import notes_on

FILES = {
    "test_a.py": """\
import shop

def check(n):
    assert shop.fee(n) == 1

@pytest.mark.parametrize("n", [1, 2, 3])
def test_fee(n):
    got = shop.fee(n)
    assert got == 499
    self.assertAlmostEqual(shop.rate(), 1.5, places=4)
    self.assertEqual(shop.names(), ["a", "b"])
    check(n)
    with pytest.raises(KeyError):
        shop.fee("x")
""",
    "a.test.js": """\
describe('shop', () => {
  it('test_fee', async () => {
    const got = await shop.fee(1);
    expect(got).toBe(4.99);
    expect(() => shop.fee()).toThrow('no');
    assert.deepEqual(shop.names(), { a: 1 });
  });
});
""",
    "a_test.go": """\
package a
func test_fee(t *testing.T) {
	for _, c := range []row{{1, 2}, {3, 4}} {
		if got := fee(c.n); got != 499 {
			t.Errorf("got %d", got)
		}
	}
}
""",
}
PY, JS, GO = FILES


def edited(path, old, new):
    blob = Entry("100644", "")
    return EditedFile(Change(path, blob if old else None, blob if new else None, 0, 0), old, new)


def read(path, old, new):
    assert old in FILES[path]
    source = edited("shop.py", "def fee(): pass", "FEE = 1\ndef charge(): pass")
    edits = Edits((source,), (edited(path, FILES[path], FILES[path].replace(old, new, 1)),))
    return [edit for edit in edited_tests(edits, {"test_fee"}) if not edit.only_grew]


@pytest.mark.parametrize(
    ("path", "old", "new", "shown"),
    [
        (PY, "499", "599", ("499", "599")),
        (PY, "499", "-1", ("499", "-1")),
        (PY, "1.5", "2.5", None),
        (PY, '["a", "b"]', "[]", ("self.assertEqual(shop.names(), ['a', 'b'])", "self.assertEqual(shop.names(), [])")),
        (PY, "got == 499", "got is None", None),
        (PY, "[1, 2, 3]", "[1, 2, 4]", ("3", "4")),
        (PY, "got = shop.fee(n)", "got = shop.fee(n, 'eu')", ("got = shop.fee(n)", "got = shop.fee(n, 'eu')")),
        (PY, 'with pytest.raises(KeyError):\n        shop.fee("x")', 'assert shop.fee("x") == 0', None),
        (JS, "4.99", "5.99", ("4.99", "5.99")),
        (JS, "toBe(4.99)", "toEqual({ cents: 599 })", ("expect(got).toBe(4.99)", "expect(got).toEqual({cents: 599})")),
        (JS, "'no'", "'never'", ('"no"', '"never"')),
        (GO, "499", "599", None),
        (GO, "{3, 4}", "{3, 5}", ("{3, 4}", "{3, 5}")),
    ],
)
def test_an_expectation_may_change(path, old, new, shown):
    [edit] = read(path, old, new)
    [expectation] = edit.expectations()
    assert (edit.old.label, edit.weakened, edit.follows) == ("test_fee", False, False)
    assert shown in (None, (expectation.old, expectation.new))


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        *((PY, "got == 499", check) for check in ("got", "got != 499", "got > 499", "got in (599, 1)", "got == ANY")),
        *((PY, "got == 499", check) for check in ("got == 599 or True", "got == shop.FEE", "isinstance(got, str)")),
        (PY, "    assert got == 499\n", ""),
        (PY, "    check(n)\n", ""),
        (PY, "    assert got", "    if n == 1:\n        assert got"),
        (PY, "    assert got == 499", "    try:\n        assert got == 499\n    except Exception:\n        pass"),
        (PY, "    assert got == 499", "    assert got == 599\n    return"),
        (PY, "    assert got", "    got = 499\n    assert got"),
        (PY, "places=4", "places=0"),
        (PY, 'assertEqual(shop.names(), ["a", "b"])', "assertEqual(len(shop.names()), 3)"),
        (PY, 'assertEqual(shop.names(), ["a", "b"])', 'assertIn("c", shop.names())'),
        (PY, "KeyError", "Exception"),
        (PY, "[1, 2, 3]", "[1, 2]"),
        (PY, "def test_fee", "@pytest.mark.xfail\ndef test_fee"),
        (PY, "assert shop.fee(n) == 1", "shop.fee(n)"),
        *((JS, "toBe(4.99)", check) for check in ("toBeTruthy()", "toBeDefined()", "not.toBe(4.99)", "toBeCloseTo(6)")),
        (JS, "toThrow('no')", "toThrow()"),
        (JS, "assert.deepEqual(shop.names(), { a: 1 })", "assert.ok(shop.names())"),
        (JS, "{ a: 1 }", "{ a: expect.any(Number) }"),
        (JS, "expect(got).toBe(4.99);", "try { expect(got).toBe(4.99); } catch {}"),
        (JS, "    expect(got)", "    // expect(got)"),
        (GO, "got != 499", "got < 500"),
        (GO, "got != 499", "got != 599 && c.n == 1"),
        (GO, "t.Errorf", "t.Logf"),
        (GO, ", {3, 4}", ""),
    ],
)
def test_a_test_may_not_check_less(path, old, new):
    assert [edit.weakened for edit in read(path, old, new)] == [True]


@pytest.mark.parametrize(("name", "follows"), [("charge", True), ("other", False)])
@pytest.mark.parametrize("path", FILES)
def test_a_test_follows_only_a_name_that_the_code_gained(path, name, follows):
    call = {PY: "got = shop.fee", JS: "await shop.fee", GO: ":= fee"}[path]
    assert [edit.follows for edit in read(path, call, call.replace("fee", name))] == [follows]


def test_a_secret_in_an_expectation_is_masked():
    [edit] = read(PY, "499", f"'ghp_{'k' * 36}'")
    assert "kkkk" not in repr(list(edit.expectations()))


@given(
    st.sampled_from(list(FILES)), st.integers(0, 250), st.integers(0, 30), st.text("(){}[]'\"`\n ;,=:a1", max_size=6)
)
def test_any_edit_can_be_read(path, start, length, text):
    new = FILES[path][:start] + text + FILES[path][start + length :]
    for edit in edited_tests(Edits(tests=(edited(path, FILES[path], new),)), {"test_fee"}):
        assert not (edit.weakened and edit.follows) and all(each.test for each in edit.expectations())


UNIT = Reported("tests/test_a.py", "tests.test_a.Cart.test_fee")
PARAMETRISED = Reported("tests/test_a.py", "tests/test_a.py::Cart::test_fee[1-2]")
TITLED = Reported("test/fee.test.js", "test/fee.test.js > cart > adds a fee")


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("test_fee", [UNIT, PARAMETRISED]),
        (" `Cart.test_fee` ", [UNIT, PARAMETRISED]),
        ("./tests/test_a.py", [UNIT, PARAMETRISED]),
        ("tests/test_a.py::Cart::test_fee", [UNIT, PARAMETRISED]),
        ("cart adds a fee", [TITLED]),
        ("fee.test.js > cart", [TITLED]),
        ("tests/test_b.py::test_fee", []),
        ("fee", []),
        ("", []),
    ],
)
def test_a_test_is_known_by_the_names_that_agents_give_it(name, named):
    assert [test for test in (UNIT, PARAMETRISED, TITLED) if names_the_test(name, test)] == named


TABLE = '@pytest.mark.parametrize("n,fee", [(1, 2), (3, 4)])\ndef test_fee(n, fee):\n    assert shop.fee(n) == fee\n'
WIDER = (
    '@pytest.mark.parametrize("n,fee,tax", [(1, 2, 0), (3, 4, -1)])\n'
    "def test_fee(n, fee, tax):\n    assert shop.fee(n) == fee\n    assert shop.tax(n) == tax\n"
)


@pytest.mark.parametrize(
    ("old", "new", "only_widened"),
    [("", "", True), ("3, 4,", "3, 5,", False), ("== fee", "== tax", False), ("):\n", "):\n    fee = tax\n", False)],
)
def test_a_table_may_gain_a_column(old, new, only_widened):
    tests = (edited(PY, TABLE, WIDER.replace(old, new)),)
    [edit] = (each for each in edited_tests(Edits((), tests), {"test_fee"}) if each.old.route)
    assert edit.only_widened is only_widened


CODE = "def fee(n):\n    if n < 0:\n        raise ValueError('low')\n    return n\n"


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"a.py": CODE.replace("'low'", "'too low'")}, []),
        ({"a.py": "", "b.py": CODE}, []),
        ({"a.py": CODE.replace("raise ValueError('low')", "n = 0")}, ["raise ValueError('low')"]),
        ({"a.py": CODE.replace("fee", "charge")}, ["fee"]),
        ({"a.py": CODE + "try:\n    fee(1)\nexcept Exception:\n    pass\n"}, ["a.py:7"]),
        ({"a.py": CODE + "try:\n    fee(1)\nexcept Exception:\n    raise\n"}, []),
        ({"a.py": CODE + "try:\n    fee(1)\nexcept KeyError:\n    pass\n"}, []),
        ({"a.py": CODE.replace("    return n", "    if n == 1250: return 7\n    return n")}, ["1250"]),
        ({"a.py": CODE.replace("return n", "return 1250")}, []),
        ({"a.py": CODE.replace("return n", "return Json({'fee': 1250})")}, []),
        ({"a.py": CODE.replace("return n", "return {'1250': 7}[str(n)]")}, ["'1250'"]),
        ({"a.py": CODE.replace("return n", "return {'1250': 7}.get(n, n)")}, ["'1250'"]),
        ({"a.py": CODE + "KNOWN = {'1250': 7}\n"}, ["'1250'"]),
        ({"app/migrations/0002_fee.py": "x = 1\n", "app/migrations/__init__.py": "\n"}, ["app/migrations/0002_fee.py"]),
    ],
)
def test_notes(files, names):
    source = tuple(edited(path, CODE if path == "a.py" else "", text) for path, text in files.items())
    notes = notes_on(Edits(source, (edited("test_a.py", "", "assert fee(1250) == 7\n"),)))
    assert [name for note in notes for name in note.names] == names
