"""Signs in source text that many languages share: assertions, loose checks, raised and swallowed errors."""

import re

STRING = r""""(?:\\.|[^"\\\n])*"|`(?:\\.|[^`\\])*`|'(?:\\.|[^'\\\n])*\'"""
ASSERTION = re.compile(
    r"(?m)(?<![\w:/'\"])(?<!import )(?<!const )(?:[aA]ssert(?!ion)|XCTAssert|refute|expect(?!ed)|should\b|require\.\w"
    r"|t\.(?:Error|Fatal|Fail|\w*[eE]qual|ok\b|is\b|same|true|false|throws|like|match|snapshot)"
    r"|(?:pytest\.)?(?:raises|warns) ?\(|self\.fail)"
)
IN_EVERY_TEST = re.compile(
    r"def|func|fn|function|async|await|const|let|if|self|test|testing|it|t|T|expect|assert\w*|to[A-Z]\w*|\w*[eE]qual"
    r"|Errorf?|Fatalf?"
)
READS_FILES = re.compile(
    r"\b(?:open|exists|existsSync|is_?file|isFile|stat|statSync|access|accessSync|listdir|iterdir|glob|find_spec"
    r"|read_text|read_bytes|getsource|readdir\w*|[rR]eadFile\w*|Stat|read_to_string|File\.(?:read|exist\?))\(|\?raw\b"
)
LOOP = re.compile(r"\bfor\b.*\b(?:in|of)\b|\.(?:forEach|every)\(")
RAISE = re.compile(r"\b(?:raise|throw)\b(?: new)? *[\w.]*|\bpanic!?\(")
BLANKET_CATCH = re.compile(
    r"^except(?: \(?(?:Base)?Exception\b[^:]*)?:|suppress\((?:Base)?Exception\)|\brecover\(\)|\.catch\("
    r"|\bcatch *(?:\((?:(?:Exception|Throwable) )?\w+(?:: \w+)?\))? *(?:\{|$)"
    r"|^rescue(?: (?:Standard|Exception)\w*)?(?: =>.*)?$"
)

_DISARMED = re.compile(r"\b(?:skip\w*|xfail|expectedFailure|only|todo|flaky|retry|ignore|Disabled)\b")
_RAISES = re.compile(r"(?i)raises|throw|reject")
# Each of these lets more results through than a test of equality does.
_LOOSE = {
    name: re.compile(pattern)
    for name, pattern in {
        "inequality": r"!=|\bis not\b|[nN]ot\w*Equal|IsNot\b|IsNotNone|NotNil|NotNull|\.not\.|assert_ne|toBeDefined",
        "bound": r"(?<![=-])[<>]|Greater|Less|above|below",
        "part": r"\bin\b|(?:assert|Not)(?:In|Regex)\b|(?i:contain|includes?\b|startswith|endswith|subset)|\bmatch\("
        r"|toMatch(?:Object)?\(|toHaveProperty|\bany\(|\.some\(",
        "tolerance": r"Almost|approx|[cC]loseTo|isclose|allclose|InDelta|\bround\(",
        "wildcard": r"\bANY\b|expect\.any",
        "type": r"(?i:instance_?of|isinstance)|typeof|TypeOf|\btype\(|isArray|callable|hasattr",
        "size": r"\blen\(|\.length\b|toHaveLength",
        "alternative": r"^(?!if\b).*(?:\bor\b|\| \|)|^(?:if\b|.*!=).*(?:\band\b|& &)",
        "caught": r"^try\b",
        "any error": r"[rR]aises\w*\((?:Base)?Exception\b|toThrow\w*\(\)",
        "truth": r"^(?!.*(?:==|\bis\b)).*(?:assert(?:True|False)\(|\.ok\(|^assert[ (\[]|Truthy|Falsy)",
    }.items()
}
_MARGIN = re.compile(r"\b(?:places|delta|rel|abs|[ar]tol|rel_tol|abs_tol) ?[:=] ?[^,)]+")


def _loose(code: str) -> set[str]:
    found = {name for name, pattern in _LOOSE.items() if pattern.search(code)}
    return (found - {"truth"} or found) | set(_MARGIN.findall(code))


def looseners(old: str, new: str, is_check: bool) -> set[str]:
    """The ways in which a statement of a test lets more through than it did. Its strings must have been emptied."""
    gained = set(_DISARMED.findall(new)) - set(_DISARMED.findall(old))
    if not is_check:
        return gained | ({"wildcard"} & _loose(new) - _loose(old))
    if _RAISES.search(old) and not _RAISES.search(new):  # what used to be refused now works
        return gained
    return gained | (_loose(new) - _loose(old))
