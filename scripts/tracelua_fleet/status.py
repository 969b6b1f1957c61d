"""How the driver reports: its exit statuses and its messages."""

import sys

USAGE, NO_RESULT, UNFINISHED, INTERRUPTED = 2, 3, 4, 130


class Failure(Exception):
    """Ends the driver. Its arguments are an exit status and a message."""


def say(text: str) -> None:
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    print("\r\x1b[K" * sys.stderr.isatty() + "tracelua-fleet: " + shown, file=sys.stderr)
