"""What is said of a message that was not simply obeyed, with the buttons that settle what it was."""

from collections.abc import Sequence
from dataclasses import replace

from bot.messages.text import Button, Message, Text, clip, code, count, italic, joined, labelled, say
from supervisor.model.goal import GoalPart
from supervisor.model.owner_message import OwnerMessage


def taking(message: OwnerMessage, label: str, meaning: str) -> Button:
    """Has the message taken as `meaning`."""
    return Button(label, "as", f"{message.id} {meaning}")


def answering(message: OwnerMessage, *lines: Text, buttons: Sequence[Button | None] = ()) -> Message:
    return replace(say(*lines, buttons=buttons, per_row=2), reply_to=message.message_ids[0])


def reaction(message: OwnerMessage, emoji: str = "👍") -> Message:
    return replace(answering(message), reaction=emoji)


def enclosed(parts: Sequence[GoalPart], label: str = "With: ") -> Text:
    """Names the quotes, pictures and files."""
    files = [part.file for part in parts if part.file]
    pictures = sum(file.picture for file in files)
    named: list[Text] = [*dict.fromkeys(part.quoted_from for part in parts if part.quoted_from and not part.file)]
    named += [count(pictures, "picture")] if pictures else []
    named += [code(file.name, 40) for file in files if not file.picture]
    return [label, joined(", ", named[:5]), f" and {len(named) - 5} more" if named[5:] else None] if named else None


def remark(message: OwnerMessage) -> Message:
    noted = answering(message, "Noted. I queued nothing.", buttons=[taking(message, "Make it a task", "task")])
    return replace(noted, reaction="👍")


def held(message: OwnerMessage, buttons: Sequence[Button | None]) -> Message:
    """A forward, or a picture or a link that came with no words."""
    quote = next((part.text for part in message.parts if part.quoted_from and part.text), "")
    return answering(
        message,
        "📨 I never obey someone else's words, but an agent can read them as data."
        if quote or message.forwarded
        else None,
        code(quote, 300) if quote else None,
        enclosed(message.parts, "📎 I kept: "),
        labelled("You wrote: ", message.text, 300),
        None if message.text else "Reply to say what to do with it, or press a button.",
        buttons=buttons,
    )


def left_out(message: OwnerMessage, causes: Sequence[str], buttons: Sequence[Button] = ()) -> Message:
    kept: Text = [labelled("I kept your words: ", message.text, 300), "\nReply to this message to add to them."]
    lines = [clip(cause, 300) for cause in dict.fromkeys(causes)]
    return answering(message, *lines[:10], kept if message.text else None, buttons=buttons)


def transcript(message: OwnerMessage, text: str) -> Message:
    return answering(message, ["🎙 ", italic(text, 3500)])


def offer_install(message: OwnerMessage) -> Message:
    return answering(
        message,
        "I kept that voice note. To transcribe it on this machine, I need faster-whisper and its model: about 900 MB.",
        "Or name a server in the setting NIGHTWARDEN_VOICE_URL.",
        labelled("You wrote: ", message.text, 300),
        buttons=[taking(message, "Install it", "speech")],
    )


def unheard(message: OwnerMessage, cause: str) -> Message:
    return answering(
        message,
        clip(cause, 600),
        labelled("You wrote: ", message.text, 300),
        buttons=[taking(message, "Try again", "speech")],
    )
