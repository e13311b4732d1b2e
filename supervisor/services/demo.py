"""The demo's own repository."""

from collections.abc import Mapping
from pathlib import Path

from supervisor.git import checkout, command


async def create_repository(path: Path, files: Mapping[str, str], message: str) -> None:
    """It has an author of its own, so that landing neither needs the user's git settings nor touches their key."""
    await checkout.create(path, files, message)
    for setting in (("user.name", "You"), ("user.email", "you@example.com"), ("commit.gpgsign", "false")):
        command.output(await command.run(path, "config", *setting, env=command.private_env()))


async def history(path: Path) -> str:
    return (await command.run(path, "log", "--format=  %h %s", env=command.private_env())).text
