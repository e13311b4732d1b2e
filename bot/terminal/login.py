"""`nightwarden login`: hands the terminal to the vendor's own sign-in. We never see its token."""

import os

from supervisor.lanes.roster import claude_lane
from supervisor.settings import find_home, load_settings


def main() -> int:
    home = find_home()
    settings = load_settings(home)
    if settings.anthropic_api_key:
        print("NIGHTWARDEN_ANTHROPIC_API_KEY is set, and is used instead of a sign-in until you remove it.", flush=True)
    argv, env = claude_lane(settings, home).login_command()
    os.chdir(home.folder("claude"))  # away from any repository's own agent settings
    os.execve(argv[0], argv, env)
