"""A made-up subscription sign-in, in the file where the client keeps a real one."""

import json
import time

TOKEN = "sk-ant-oat01-" + "dummy" * 8


def sign_in(home, *, expired=False):
    """It has no refresh token, so the client has no reason to call its vendor."""
    login = {
        "accessToken": TOKEN,
        "expiresAt": int((time.time() + (-3600 if expired else 365 * 86400)) * 1000),
        "scopes": ["user:inference"],
        "subscriptionType": "max",
    }
    path = home.folder("claude") / ".credentials.json"
    path.write_text(json.dumps({"claudeAiOauth": login}))
    path.chmod(0o600)
