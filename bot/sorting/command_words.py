"""Commands as people say them, with no slash."""

import re

_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBERS = {word: str(value) for value, word in enumerate(f"{_NUMBER_WORDS} seventeen eighteen nineteen".split(), 1)}
_TENS = {
    word: value
    for value, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}

# What the capital letters in a phrase below stand for. N is a number, which is kept as the command's argument.
_N = r"(?:(?:task|number|no|card|change) )*#?\d{1,9}"
_IT = r"(?:it|this|that|(?:this|that|the|the last|my last|the latest|last) (?:task|change|card|fix|patch|pr|message))"
_SHORTHAND = {
    "TASKS": rf"(?:{_IT}|{_N}(?: (?:and )?{_N})*|(?:them|both|all|everything|them all|all of them|those|these))",
    "TASK": rf"(?:{_IT}|{_N})",
    "N": _N,
    "SHOW": r"(?:(?:show|send|give|get|see|list|display|resend|check|view|open|let me see|i want|print|run|do"
    r"|(?:pull|bring) up|(?:have a |take a )?look at|hit me with|whats(?: in| on)?|what (?:is|are))(?: me| us)? )?"
    r"(?:(?:the|my|a|an|your|all|current|latest|last|todays|tonights|last nights|this mornings|morning|full|quick|of"
    r"|waiting|queued|pending|open|remaining|available|weekly|this weeks|overall|system|self|code) )*",
    "NIGHTS": r"(?:the |all |all the )?(?:nightly |night |overnight |standing )?(?:shifts?|runs?|schedule"
    r"|nights|nightlies)",
}
_PHRASES = {
    "status": (
        "SHOW(?:status|progress)(?: update| report| check)?",
        "sitrep",
        "update",
        "what are you (?:up to|doing|working on)",
    ),
    "queue": (
        "SHOW(?:queue|task list|(?:list of )?tasks|backlog|todo list)(?: in the queue)?",
        "list",
        "q",
        "SHOW(?:everything|all|what) (?:thats |that is |is )?(?:waiting|queued)(?: to be \\w+(?: on)?)?",
    ),
    "brief": ("SHOW(?:brief|briefing)(?: from (?:this morning|last night))?", "(?:repeat|resend) the brief"),
    "more": (
        "SHOW(?:more|next)(?: cards?| five| 5| few)?",
        "SHOW rest(?: of (?:them|the cards))?",
        "keep (?:them|em) coming",
    ),
    "stats": ("SHOW(?:stats|statistics|(?:usage )?numbers|usage(?: stats)?)(?: for (?:the|this) (?:week|month))?",),
    "health": ("SHOW(?:health|healthcheck)(?: check| report)?(?: on yourself)?",),
    "help": (
        "SHOW(?:help|(?:list of )?commands|command list|menu)(?: you (?:know|understand|have|support))?",
        "help me",
        "wh(?:at|ich) commands (?:are there|do you (?:know|understand|have))",
    ),
    "projects": (
        "(?:SHOW(?:list of )?|wh(?:ich|at) )(?:projects|repos|repositories)"
        "(?: (?:are you (?:hooked up to|connected to|watching)|do you have|have you got|you have"
        "|you know(?: about)?|are)(?: set up| connected| added)?)?",
    ),
    "batch": ("SHOW batch",),
    "cards": ("(?:SHOW(?:them )?)?(?:1 by 1|1 at a time)(?P<no_argument>)", "SHOW cards"),
    "maybes": ("SHOW maybes",),
    "diff": ("SHOW diff(?: (?:of |for |on |from )?TASK)?", "SHOW N diff"),
    "log": ("SHOW(?:work)?logs?(?: (?:of |for |on |from )?TASK)?", "SHOW N logs?"),
    "show": (
        "(?:show|open|see|view|resend|(?:pull|bring) up|let me see)(?: me)? (?:the card (?:for |of )?)?TASK",
        r"#\d{1,9}",
        "card N",
    ),
    "top": (
        "(?:(?:do|put|run|start|start with|take|make|work on|tackle|handle) )?TASK (?:first|next)",
        "TASK (?:goes|should go|should be|comes|is) (?:first|next)|TASK is urgent",
        "(?:(?:put|move|bump|push) )?TASK (?:up )?(?:to|at|on) (?:the )?(?:top|front)(?: of the (?:queue|list))?",
        "(?:top|prioriti[sz]e|bump|start with|begin with) TASK(?: up)?",
        "(?:make )?TASK (?:is )?(?:the )?(?:(?:top|first|highest|high) )?priority",
        "move TASK up",
    ),
    "stop": (
        "(?:stop|halt|abort|pause|kill)(?: (?:it|that|this|all|everything|work|working|running|it all|right there"
        "|what youre doing|what you are doing|all work|the (?:shift|run|agents?|work|night|current (?:shift|run))))?"
        "(?: for tonight| immediately)?",
        "stop(?: stop)+",
        "(?:thats )?enough for (?:today|tonight)|call it a (?:day|night)",
    ),
    "approve": (
        "(?:i )?(?:approved?|aprove|accept(?:ed)?|land|ship|apply|ok|yes to|go ahead with|lgtm(?: on| for)?) TASKS",
        r"approve the \w+(?: \w+)? (?:task|change|fix)|(?:im )?happy with TASK|sign(?:ed|ing)? off on TASK",
        "(?:i )?(?:approved?|aprove|accept(?:ed)?)|confirm(?:ed)?",
        "(?:approve|land|ship|merge) (?:the (?:whole )?(?:batch|lot)|(?:all|the) \\d+(?: changes)?)(?P<no_argument>)",
        "(?:approve|land|merge)(?: TASKS| the batch)? (?:and|then|and then) push(?: it| them)?",
        "lgtm|sgtm|ship|shipit|land|send it|go ahead|go for it|do it|\\+1",
        "(?:(?:TASKS )?(?:all )?(?:looks?|seems?)|N(?: (?:and )?N)* (?:is|are)) (?:all |really )?"
        "(?:good|fine|great|ok|right|correct|perfect|solid)(?: to me| to go| to merge)?",
        "(?:(?:its|thats|TASKS is) )?(?:good|ready|ok|fine) to (?:go|merge|land|ship)",
        "TASKS (?:is )?(?:approved|lgtm|ok|yes|can (?:land|go in))",
    ),
    "merge": ("merge(?: TASKS)?(?: in| into main| to main| away)?", "get TASKS merged"),
    "push": (
        "(?:git )?push(?: it| that| them| everything| all| the (?:branch|commits?|changes))?(?: up)?"
        "(?: to (?:origin|github|gitlab|(?:the )?remote))?",
    ),
    "reject": (
        "(?:reject(?:ed)?|decline|deny|discard|bin|trash)(?: TASKS)?",
        "(?:throw|chuck) TASK (?:out|away)|no to TASK|TASK (?:is )?(?:rejected|a no)",
        "(?:dont|do not) (?:approve|merge|land|ship)(?: TASK)?|(?:no )?(?:i )?dont want TASK",
    ),
    "cancel": (
        "(?:cancel|drop|scrap|scratch|forget|forget about|kill|delete|remove|skip|stop|abort|abandon|ditch|never mind"
        "|dont do|dont bother with|stop working on) TASKS(?: from the queue)?",
        r"cancel the \w+(?: \w+)? task",
        "cancel|(?:clear|empty) the queue|cancel all(?: the)? tasks|(?:take|pull|get) TASKS (?:off"
        "|out of) the (?:queue|list)",
    ),
    "undo": (
        "(?:undo|revert|roll back|rollback|back out)(?: TASK(?: (?:that|which) (?:landed|went in"
        "|was merged)(?: \\w+){0,2})?)?",
        "(?:roll|take) TASK back|back TASK out",
        r"(?:undo|revert) (?P<words>#?\d{1,9} anyway)",
    ),
    "redo": (
        "(?:redo|retry|rerun|re run)(?: TASK)?",
        "(?:try|do|run)(?: TASK)? again",
        "give TASK another (?:go|try|shot)",
    ),
    "review": ("review TASK", "(?:get )?(?:a )?second opinion(?: on TASK)?"),
    "join": ("(?:join|combine|merge) N (?:and |with |into )?N",),
    "split": ("split TASK(?: up)?",),
    "now": (
        "(?:go|run|start|begin|work)(?: it| them| everything| the (?:queue|shift|tasks)| working| work| on the queue)?",
        "(?:run|start|do|start on|work on|kick off) (?:only |just )?N(?: only| alone)?",
        "now(?: N)?|get (?:going|started|to work|cracking)(?: on the queue)?|kick (?:it |things )?off"
        "|work through the queue",
        "resume|continue|carry on|keep going",
    ),
    "disarm": (
        "disarm(?: it| yourself| everything| NIGHTS)?",
        "(?:turn off|switch off|disable|no more|stop|cancel) (?:the |all |all the )?"
        "(?:(?:nightly|night|overnight) (?:runs?|shifts?|schedule|work)|shifts|schedule)(?: for good)?",
        "(?:turn|switch|shut) NIGHTS off(?: for good| completely| until further notice)?",
        "(?:stop|dont) (?:run|work)(?:ning|ing)? (?:at night|nights|overnight)(?: any ?more)?",
    ),
    "arm": (
        "(?:re ?)?arm(?: it| yourself| NIGHTS)?(?: (?:for )?tonight)?",
        "(?:turn on|switch on|(?:re ?)?enable|resume|restart|turn back on) NIGHTS",
        "(?:turn|switch|put) NIGHTS (?:back )?on",
    ),
    "snooze": (
        "snooze",
        "(?:skip|not|snooze|pause|hold off|nothing|no (?:shift|run|work))(?: for)? tonight(?P<tonight>)",
        "(?:dont|do not) (?:run|work|do)(?: anything)? tonight(?P<tonight>)",
        "(?:take (?:the night|tonight) off|skip tonights (?:shift|run))(?P<tonight>)",
        r"(?:snooze|pause|skip|hold off|no(?= \w+ for))(?: NIGHTS)? (?:for )?(?:the next )?(?P<words>(?:\d+"
        r"|an?)(?: ?(?:d|w"
        r"|days?|nights?|weeks?))?|off)",
        r"(?:snooze|pause|skip|hold off|no|nothing)(?: NIGHTS)? (?P<words>(?:until|till) \w+(?: \w+)?)",
    ),
    "budget": (
        r"SHOW budget",
        r"(?:(?:set|raise|lower|change|bump) )?(?:the |my )?budget (?:to )?N(?: dollars| bucks)?",
    ),
    "reserve": (r"(?:set )?(?:the |my )?reserve (?:to )?N(?: percent)?",),
    "mode": (
        "(?:(?:go|switch to|use|set|back to) )?(?P<words>quiet|afterburner|normal(?= mode))(?: mode)?",
        "(?:set )?mode (?:to )?(?P<words>quiet|afterburner|normal)",
    ),
    "timezone": (r"time ?zone (?:is |to )?(?P<words>[^\W\d]+)",),
    "attempts": ("(?:more )?attempts (?:at |for |on )?N(?: N)?",),
    "try": ("(?:let me |i want to )?try TASK(?: out)?(?: locally| first| myself)?",),
    "trust": (r"trust (?!me$|you$|it$)(?P<words>\w+)",),
    "clean": ("clean",),
    "patrol": ("patrol",),
}


def _compiled(phrase: str) -> re.Pattern[str]:
    spelt_out = re.sub(r"\b(TASKS?|NIGHTS|N)\b|(SHOW) ?", lambda found: _SHORTHAND[found[1] or found[2]], phrase)
    return re.compile(f"(?:{spelt_out})(?: (?:now|right now|right away|again|too|instead|after all))?")


_PATTERNS = [(name, _compiled(phrase)) for name, phrases in _PHRASES.items() for phrase in phrases]
_LEAD_IN = re.compile(
    r"(?:(?:you can|lets|go ahead and|feel free to|i want to|id like to|i want you to|can i|could i|just) )+"
)


def _with_digits(words: str) -> str:
    """A transcript may spell a task's number out."""
    words = re.sub(r"\b(this|that|last|latest|the \w+) one\b", r"\1 task", words)
    words = re.sub(r"\w+", lambda word: _NUMBERS.get(word[0], word[0]), words)
    return re.sub(rf"\b({'|'.join(_TENS)})(?: (\d)\b)?", lambda found: f"{_TENS[found[1]]}{found[2] or 0}", words)


def command_in(words: str) -> tuple[str, str] | None:
    """The command that these words are, whole, and its argument."""
    lead_in = _LEAD_IN.match(words)
    words = _with_digits(words[lead_in.end() :] if lead_in else words)
    for name, pattern in _PATTERNS:
        if found := pattern.fullmatch(words):
            given = found.groupdict()
            if "tonight" in given:
                return name, "1"
            if "words" in given:
                return name, re.sub(r"^an? ", "1 ", given["words"]).replace("till ", "until ")
            return name, "" if name == "more" or "no_argument" in given else " ".join(re.findall(r"\d+", words))
    return None
