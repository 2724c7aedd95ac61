"""Desktop notifications. Each is a process of its own, so that a slow desktop cannot hold up the stream.

No library serves all three systems: those that use macOS's own interface need a signed Python, and
Homebrew's and uv's are not.
"""

import shutil
import sys

_TITLE = "sleepgauge"
_MAC_SCRIPT = ("on run argv", f'display notification (item 1 of argv) with title "{_TITLE}"', "end run")
_WINDOWS_SCRIPT = f"import sys, plyer; plyer.notification.notify('{_TITLE}', sys.argv[1], '{_TITLE}')"


def notification_command(message: str) -> list[str] | None:
    """The program and arguments that show `message`, or None if there is no way to."""
    if sys.platform == "win32":
        return [sys.executable, "-P", "-c", _WINDOWS_SCRIPT, message]
    elif sys.platform == "darwin":
        return ["osascript", *(part for line in _MAC_SCRIPT for part in ("-e", line)), message]
    else:
        return ["notify-send", "--", _TITLE, message] if shutil.which("notify-send") else None
