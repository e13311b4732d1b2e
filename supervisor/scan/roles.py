"""What a file is for, and whether a person keeps it by hand."""

import re
from enum import Enum, auto

from guards.paths import is_secret_file
from guards.shell.model import words
from supervisor.proof.layout import looks_like_test


class Role(Enum):
    SOURCE = auto()  # the product's own code
    TEST = auto()
    SUPPORT = auto()  # scripts, examples, build files and configuration
    DOC = auto()
    OTHER = auto()  # never read


_CODE = words("""
    py js jsx mjs cjs ts tsx mts cts vue svelte go rs rb php java kt scala swift dart cs fs c h cc cpp cxx hpp m mm
    ex exs erl hs ml clj lua pl pm r jl zig nim groovy sh bash
""")
_SUPPORT = words("zsh fish ps1 vim el sql tf nix cmake mk gradle proto css scss yml yaml toml pyi")
_BUILD_FILES = words("makefile gnumakefile dockerfile justfile rakefile cmakelists.txt")
MARKDOWN = words("md mdx markdown")
_PROSE = MARKDOWN | words("rst adoc")

_FOREIGN_FOLDER = re.compile(
    r"""(?:^|/)(?:
        _?vendor(?:ed|s)?|third[-_]?party|3rd[-_]?party|node_modules|bower_components|site-packages|extern(?:al)?
        |deps|pods|\.yarn|\.?venv|dist|_*generated_*|_build|_site|\.next
        |_*fixtures?_*|test[-_]?(?:data|cases|fixtures)|_*snapshots?_*|golden|corpus|_?templates?|\w+_template
        |change(?:logs?|s|set)(?:\.d)?|\.changeset|release[-_]?notes|newsfragments
    )/|^(?:build|target|out)/""",
    re.VERBOSE,
)
_GENERATED_NAME = re.compile(
    r"[.-](?:min|bundle)\.|[._](?:pb|pb2|pb2_grpc|gen|generated|g|designer|freezed)\.\w+$|[.-]lock\."
)
# These record the past or a plan, so they rightly name things that are not there.
_RECORD = re.compile(
    r"(?:^|[/_.-])(?:change-?logs?|changes|history|news|releases?(?=/)|release[-_]?notes|whats-?new|upgrad\w+"
    r"|migrat\w+|deprecat\w+|roadmap|todos?|tasks|findings|summary|reports?|plans?|proposals?|rfcs?|adrs?|decisions|specs?|blog|_?posts|archived?"
    r"|versioned_docs|legacy|v?\d+\.\d+|\d{4}-\d\d-\d\d|issue_template|pull_request_template)(?:$|[/_.-])"
    r"|(?:^|/)\.(?!github/)[^/]+/"
)
_SUPPORT_PATH = re.compile(
    r"(?:^|/)(?:_?examples?|samples?|demos?|bench(?:es|marks?)?|perf[\w-]*|fuzz|scripts?|docs?(?:_\w+)?|tutorials?|migrations|locales?"
    r"|i18n|playground|\.[^/]+)/|^(?:tools|ci|build|hack|website)/"
    r"|(?:^|/)(?:setup|noxfile|build|gulpfile|[^/]*\.(?:config|conf|d|stories))\.\w+$"
)
# A proof learns of these from the runner. A scan runs nothing, so it goes by the name.
_LIKELY_TEST = re.compile(r"(?:^|/)(?:test|spec)/|(?:_spec|[a-z]Tests?)\.\w+$|\.bats$")
_PLATFORM = re.compile(
    r"(?<![a-z])(?:windows|win32|win64|darwin|macos|osx|(?:open|free|net)bsd|solaris|plan9|android|ios|wasm|32-bit)"
    r"(?![a-z])",
    re.IGNORECASE,
)

_GENERATED_NOTICE = re.compile(
    r"^\W*(?:@generated|(?:this (?:file|code|document) (?:is|was|has been) |code |file )?"
    r"(?:auto(?:matically)?[- ]?generated|generated (?:by|from|with|automatically|file|code)))|do not (?:edit|modify)",
    re.IGNORECASE | re.MULTILINE,
)
_NOTICE_WITHIN = 1000  # characters from the start
_MINIFIED_LINE = 300  # average length


def extension(path: str) -> str:
    stem, _, ending = path.rpartition("/")[2].rpartition(".")
    return ending.lower() if stem else ""


def is_test(path: str) -> bool:
    return looks_like_test(path) or bool(_LIKELY_TEST.search(path))


def names_a_platform(text: str) -> bool:
    """Code for another system can be neither run nor tested here."""
    return bool(_PLATFORM.search(text))


def is_foreign(path: str) -> bool:
    """Vendored, generated or sample material, which nobody would edit to fix it."""
    folder, _, name = path.lower().rpartition("/")
    return bool(_FOREIGN_FOLDER.search(folder + "/") or _GENERATED_NAME.search(name))


def _apparent_role(path: str) -> Role:
    lowered, ending = path.lower(), extension(path)
    if ending in _PROSE or (ending == "txt" and lowered.startswith(("docs/", "doc/", "readme"))):
        return Role.OTHER if _RECORD.search(lowered) else Role.DOC
    if ending not in _CODE and ending not in _SUPPORT and lowered.rpartition("/")[2] not in _BUILD_FILES:
        return Role.OTHER
    if is_test(path):
        return Role.TEST
    return Role.SOURCE if ending in _CODE and not _SUPPORT_PATH.search(lowered) else Role.SUPPORT


def role_of(path: str) -> Role:
    role = _apparent_role(path)
    # A name that is not printable could be neither stored nor shown.
    if role is Role.OTHER or not path.isprintable() or is_foreign(path) or is_secret_file(path):
        return Role.OTHER
    return role


def is_machine_written(path: str, text: str) -> bool:
    minified = extension(path) not in _PROSE and len(text) > _MINIFIED_LINE * (text.count("\n") + 1)
    return minified or bool(_GENERATED_NOTICE.search(text, 0, _NOTICE_WITHIN))
