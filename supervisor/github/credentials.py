"""Lets git sign in to one GitHub with the token on no command line, in no URL and in no file."""

from supervisor.github.host import Host

_VARIABLE = "NIGHTWARDEN_GIT_TOKEN"
# Unlike an extra header, a helper's answer does not follow a redirect to another host. printf is built into the shell.
_HELPER = f"""!f() {{ test "$1" != get || printf 'username=x-access-token\\npassword=%s\\n' "${_VARIABLE}"; }}; f"""


class Credentials:
    def __init__(self, token: str, host: Host) -> None:
        self._token = token
        self._host = host

    def git_env(self, url: str) -> dict[str, str]:
        if not self._host.serves_git(url):
            return {}
        key = f"credential.{self._host.git_url}.helper"
        return {
            _VARIABLE: self._token,
            "GIT_TERMINAL_PROMPT": "0",
            "GIT_CONFIG_COUNT": "2",
            # An empty value drops the owner's own helpers, which git would ask to store the token.
            "GIT_CONFIG_KEY_0": key,
            "GIT_CONFIG_VALUE_0": "",
            "GIT_CONFIG_KEY_1": key,
            "GIT_CONFIG_VALUE_1": _HELPER,
        }
