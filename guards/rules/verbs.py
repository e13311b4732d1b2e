"""What the words of a subcommand say that it does. Command-line tools largely share one vocabulary."""

from guards.quick import Sequence
from guards.shell.model import words

READS = words("""
    list ls get describe show view status diff checks tail info search watch download clone checkout browse cat head
    lookup scan query filter wait validate verify help version whoami du stat dev serve emulators local pull estimate
    simulate presign generate explain can-i inspect preview
""")
# These leave nothing to go back to.
DESTROYS = words("""
    delete destroy purge terminate wipe erase drop truncate flush nuke obliterate revoke teardown deprovision
    decommission undeploy unpublish deregister unregister unsubscribe expunge deleteall
""")
# These take something away, but are everyday words for local tools too.
REMOVES = words("""
    remove rm rmr del clear empty reset prune forget expire evict drain abandon retire yank deactivate disable suspend
    pause cancel abort kill stop shutdown poweroff down rollback detach unlink unassign disconnect archive rotate
""")
LIVE = words("prod production staging live")


def parts(word: str) -> list[str]:
    """`apps:destroy`, `delete-app` and `deleteApp` are two words each."""
    if not word.islower():
        pairs = zip(word, f" {word}", strict=False)
        word = "".join(f" {letter}" if letter.isupper() and before.islower() else letter for letter, before in pairs)
    return word.lower().replace(":", " ").replace("-", " ").replace("_", " ").split()


def subcommand(args: Sequence[str]) -> list[str]:
    """The plain words before a subcommand's own options. The values of earlier options cannot be told from them."""
    found: list[str] = []
    may_be_value = has_begun = False
    for arg in args:
        if arg.startswith("-") and (has_begun or arg == "--"):
            break
        if arg[:1].isalpha() and arg.replace(":", "").replace("-", "").replace("_", "").isalnum():
            found.append(arg)
            has_begun = has_begun or not may_be_value
        may_be_value = arg.startswith("-") and "=" not in arg
    return found
