"""Cuts a message into clauses of plain lower-case words, whatever its spelling, marks and padding."""

import re
import unicodedata
from dataclasses import dataclass

CODE = "_code_"  # stands for code, a path or a link, whose words and marks say nothing of the sentence
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`|\S+://\S*[^\s?!.,]|(?<!\w)[\"“][^\"“”\n]{1,200}[\"”]", re.DOTALL)
_CODE_WORD = re.compile(r"\w[./_=@\\]\w|^/\w|\w\(\)|::|__")
_BREAK = re.compile(
    r"([?？]+[?!.]*(?=\s|$)|[.!]+(?=\s|$)|\.{2,}|(?<!\d),(?!\d)|,(?!\d| #?\d)|:(?!\d)|[;\n—()]|\s[-–]+\s"
    r"|[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?(?= [^\W\d]))"  # an emoji stands for a full stop
)
_CONTRAST = re.compile(r" (?=(?:but|except|however) )| (?:and|so) (?=(?:can|could|would|will) you |please |why )")
_SPELLINGS = {
    **dict.fromkeys(("pls", "plz", "plse", "kindly"), "please"),
    **dict.fromkeys(("thx", "thanx", "thnx", "thks", "tx", "ty", "tysm", "tyvm", "ta", "cheers", "thankyou"), "thanks"),
    **dict.fromkeys(("okay", "k", "kk", "okey", "oki", "okie", "alright", "aight"), "ok"),
    **dict.fromkeys(("yeah", "yep", "yup", "yea", "yeh", "aye"), "yes"),
    **dict.fromkeys(("nope", "nah"), "no"),
    **dict.fromkeys(("u", "ya"), "you"),
    **dict.fromkeys(("wat", "wht", "wut", "waht"), "what"),
    **dict.fromkeys(("appriciate", "apreciate", "appreciat"), "appreciate"),
    **dict.fromkeys(("breif", "brif"), "brief"),
    **dict.fromkeys(("staus", "stauts", "statsu", "satus"), "status"),
    **dict.fromkeys(("queu", "qeue", "que"), "queue"),
    "r": "are",
    "ur": "your",
    "y": "why",
    "hw": "how",
    "cna": "can",
    "cud": "could",
    "abt": "about",
    "nvm": "never mind",
    "nevermind": "never mind",
    "goodnight": "good night",
    "nite": "night",
    "rn": "now",
    "gn": "good night",
    "gm": "good morning",
    "tonite": "tonight",
    "tmrw": "tomorrow",
    "gimme": "give me",
    "wanna": "want to",
    "gonna": "going to",
    "gotta": "need to",
    "lemme": "let me",
    "idk": "i dont know",
}
_OPENERS = (
    "ok|so|um+|uh+|erm?|hm+|oh+|ah+|well|hey|hi|yo|also|and|then|btw|by the way|actually|just|please|now|right|anyway"
    "|oh and|yes|no wait|wait|sorry|quick question|quick one|question|q|fyi|nightwarden|bot|first off|one more thing"
    "|one thing|lol|haha|ugh|basically|honestly|maybe|perhaps|out of curiosity|but|except|however"
    "|next up|next(?= (?!cards?|few|five|\\d)\\w+ )|whoa|woah|meanwhile|separately|in your (?:opinion|view)|ha"
    "|real quick|(?:wh|w)?oops|my bad|(?:hang|hold) on|on second thoughts?|no(?= \\w+ (?:that|it|#?\\d+)$)"
    "|remind me(?= wh| how)"
)
_CLOSERS = "please|thanks|thank you|for me|for now|then|mate|buddy|man|bro|dude|lol|haha|btw|though|tho|asap|bot"
_PADDED = re.compile(rf"(?:(?:{_OPENERS}) )*(.+?)(?: (?:{_CLOSERS}))*")


@dataclass(frozen=True)
class Clause:
    words: str  # as in "can you fix _code_ please"
    end: str  # the mark that ends it, if any
    starts_sentence: bool

    @property
    def core(self) -> str:
        """Without the words around it that add nothing."""
        found = _PADDED.fullmatch(self.words)
        return found[1] if found else self.words

    @property
    def asks(self) -> bool:
        return "?" in self.end


def _plain_words(text: str) -> str:
    words = []
    for token in text.split():
        if _CODE_WORD.search(token.strip("*_~|")) and not re.fullmatch(r"\$?[\d.]+", token):
            words.append(CODE)
        else:
            # "thanksss" and "sooo" lose their extra letters.
            spelt = re.sub(r"([^\W\d])\1{2,}", r"\1", re.sub(r"['’`´]", "", token))
            words += [_SPELLINGS.get(word, word) for word in re.findall(rf"{CODE}|\+1\b|#?[^\W_]+", spelt)]
    return " ".join(words)


def clauses_of(text: str) -> list[Clause]:
    """Emoji and marks are left out, so a message of nothing else has no clause."""
    folded = _CODE.sub(f" {CODE} ", unicodedata.normalize("NFKC", text)).casefold()
    pieces = [*_BREAK.split(folded), ""]
    clauses: list[Clause] = []
    starts_sentence = True
    for piece, end in zip(pieces[::2], pieces[1::2], strict=True):
        *earlier, last = _CONTRAST.split(_plain_words(piece))
        for words, mark in (*((each, ",") for each in earlier), (last, end)):
            if words:
                clauses.append(Clause(words, mark, starts_sentence))
                starts_sentence = mark != ","
    return clauses
