"""Handle termination signals like Ctrl-C, to clean up child processes and temporary files."""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def unwind_on_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP run `finally` blocks as Ctrl-C does, unless the host handles them."""
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in signal.Signals:
                if number.name in ("SIGTERM", "SIGHUP") and (
                    signal.getsignal(number) is signal.SIG_DFL
                ):
                    signal.signal(number, lambda received, _frame: sys.exit(128 + received))
                    restore.callback(signal.signal, number, signal.SIG_DFL)
        yield
