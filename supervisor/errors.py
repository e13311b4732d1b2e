"""The one failure that is meant for the owner's eyes."""


class Problem(Exception):
    """Something cannot be done. The text names the cause and, where there is one, the fix."""
