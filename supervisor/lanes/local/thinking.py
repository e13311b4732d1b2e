"""Separates a model's answer from its thinking aloud."""

import re

_NAMES = "think|thinking|thought|reasoning"
_OPEN, _CLOSE = rf"[<\[](?:{_NAMES})[>\]]", rf"[<\[]/(?:{_NAMES})[>\]]"
# Only before any code, since code may hold these tags too.
_THOUGHT = re.compile(rf"\A(?:(?!```|<<<|@@|{_OPEN}).)*{_OPEN}.*?(?:{_CLOSE}|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates put the opening tag in the prompt.
_UNOPENED = re.compile(rf"\A(?:(?!{_OPEN}).)*?{_CLOSE}[ \t]*$", re.DOTALL | re.IGNORECASE | re.MULTILINE)


def answer_in(reply: str) -> str:
    answer = _UNOPENED.sub("", reply.replace("\r\n", "\n"))
    while thought := _THOUGHT.match(answer):
        answer = answer[thought.end() :]
    return answer
