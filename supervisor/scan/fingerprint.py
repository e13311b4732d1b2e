"""Names a fault by what it is, never by its line."""

import hashlib


def fingerprint(kind: str, *facts: str) -> str:
    """Spacing and wrapping make no difference, so that a formatter does not make an old fault new."""
    text = "\0".join(" ".join(fact.split()) for fact in facts)
    return f"{kind}:{hashlib.sha256(text.encode(errors='backslashreplace')).hexdigest()[:20]}"
