"""`nightwarden login`: hands the terminal to the vendor's own sign-in. We never see its token."""

import os

from supervisor.lanes.roster import claude_lane, codex_lane
from supervisor.settings import find_home, load_settings


def main(lane: str) -> int:
    home = find_home()
    settings = load_settings(home)
    client = codex_lane(settings, home) if lane == "codex" else claude_lane(settings, home)
    if client.metered:
        print(f"An API key for {lane} is set, and is used instead of a sign-in until you remove it.", flush=True)
    argv, env = client.login_command()
    os.chdir(home.folder(lane))  # away from any repository's own agent settings
    os.execve(argv[0], argv, env)
