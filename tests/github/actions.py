"""When GitHub Actions starts a workflow. Shares no code with the client, whose judgement it checks."""

import re
from fnmatch import fnmatch

_SKIP = re.compile(r"\[(skip ci|ci skip|no ci|skip actions|actions skip)\]|\nskip-checks: ?true\s*$", re.I)
_DEFAULT_TYPES = ["opened", "synchronize", "reopened"]


def _under(key, text):
    """The value of a YAML key, on its line and below it."""
    found = re.search(rf"""^( *)["']?{key}["']?:(.*(?:\n(?:\1[ -].*|$))*)""", text, re.M)
    return found and found[2]


def _words(text):
    return re.findall(r"[\w*][\w*/.-]*", text or "")


def starts(workflow, event, *, branch, message, action=None):
    """`branch` is the one pushed to, or a pull request's base. A draft starts workflows like any other."""
    on = _under("on", re.sub(r"#.*", "", workflow)) or ""
    if event not in _words(on) or (event in ("push", "pull_request") and _SKIP.search(message)):
        return False
    filters = _under(event, on) or ""
    if action and action not in (_words(_under("types", filters)) or _DEFAULT_TYPES):
        return False
    patterns = _words(_under("branches", filters)) or ([] if _under("tags", filters) else ["*"])
    return any(fnmatch(branch, pattern) for pattern in patterns)
