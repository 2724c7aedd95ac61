"""The process around a command: its messages, and how it is stopped."""

import os
import select
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

_GRACE_SECONDS = 1.5  # after a signal, the block ends by then or the process does, whatever it is blocked on


def say(message: str) -> None:
    """A message for the user, on standard error. Indented lines are the items of a list."""
    with suppress(OSError):
        print(fitted(message, sys.stderr), file=sys.stderr, flush=True)


def ask(question: str) -> str:
    """The line that the user types; nothing if the input has ended."""
    print(fitted(question, sys.stderr), end=" ", file=sys.stderr, flush=True)
    return sys.stdin.readline()


def fitted(message: str, stream: TextIO) -> str:
    """Safe to print and, on a terminal, broken between words. A long path stays whole, so that it can be copied."""
    import textwrap

    from monitor.outputs.text import printable

    first, *items = map(printable, message.split("\n  "))
    lines = [first, *(f"  {item}" for item in items)]
    if stream.isatty():
        wrapper = textwrap.TextWrapper(
            max(20, shutil.get_terminal_size().columns - 1), break_long_words=False, break_on_hyphens=False
        )
        for at, line in enumerate(lines):
            wrapper.subsequent_indent = "  " if at else ""
            lines[at] = wrapper.fill(line)
    return "\n".join(lines)


def fail(message: str) -> int:
    say(f"sleepgauge: {message}")
    return 1


@contextmanager
def stoppable() -> Iterator[None]:
    """Make Ctrl-C, SIGTERM, a hang-up and a closed output pipe all raise `KeyboardInterrupt`, once.

    Whatever must be written whole belongs after the block.
    """
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
    numbers = [n for n in numbers if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN]  # nohup
    done = threading.Event()

    def end_process(status: int) -> None:
        if not done.wait(_GRACE_SECONDS):
            os._exit(status)

    def stop(number: int, _: object) -> None:
        for each in numbers:
            signal.signal(each, signal.SIG_IGN)
        threading.Thread(target=end_process, args=(128 + number,), name="deadline", daemon=True).start()
        raise KeyboardInterrupt

    def watch_pipe() -> None:
        if sys.platform != "win32":
            watcher = select.poll()
            watcher.register(1, 0)
            if any(event & (select.POLLERR | select.POLLHUP) for _, event in watcher.poll()) and not done.is_set():
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    before = [signal.signal(number, stop) for number in numbers]
    threading.Thread(target=watch_pipe, name="pipe", daemon=True).start()
    try:
        yield
    finally:
        done.set()
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)


@contextmanager
def native_errors_hidden() -> Iterator[None]:
    """ALSA and PortAudio write diagnostics straight to descriptor 2. Ours go to a copy of it meanwhile."""
    ours, copy = sys.stderr, os.dup(2)
    with open(copy, "w", 1, ours.encoding, "backslashreplace") as sys.stderr:
        os.dup2(nowhere := os.open(os.devnull, os.O_WRONLY), 2)
        os.close(nowhere)
        try:
            yield
        finally:
            os.dup2(copy, 2)
            sys.stderr = ours
