"""Tests that live inside source files: Rust's test modules, and examples in Python's and Rust's documentation."""

import re

from supervisor.proof.outline import TOKENS

_TEST_MODULE = re.compile(r"#\[cfg\((?:all\()?test\b[^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub(?:\(\w+\))? )?mod \w+\s*[{;]")
_PYTHON_EXAMPLE = re.compile(r"""(?m)^[ \t]*>>> .*(?:\n(?![ \t]*(?:>>> |$|\"\"\"|''')).*)*""")
_RUST_EXAMPLE = re.compile(r"(?ms)^[ \t]*//[/!] ?```.*?^[ \t]*//[/!] ?```")


def _module_end(text: str, start: int) -> int:
    depth = 0
    for token in TOKENS["rs"].finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return len(text)


def split_rust(text: str) -> tuple[str, str]:
    """A Rust file's code, and its test modules."""
    code, tests, position = [], [], 0
    while found := _TEST_MODULE.search(text, position):
        code.append(text[position : found.start()])
        position = _module_end(text, found.end() - 1)
        tests.append(text[found.start() : position])
    return "".join((*code, text[position:])).rstrip(), "\n".join(tests)


def examples(path: str, text: str) -> set[str]:
    pattern = _RUST_EXAMPLE if path.endswith(".rs") else _PYTHON_EXAMPLE
    return {" ".join(example.split()) for example in pattern.findall(text)}
