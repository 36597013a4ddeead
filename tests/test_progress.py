import io
import subprocess
import sys

from tokspec import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_terminal_progress_is_escaped_and_erased(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    assert list(progress.track_progress("ab", 2, lambda _: "[/red]\x1b]0;")) == ["a", "b"]
    output = terminal.getvalue()
    assert r"0 of 2 [/red]\u001b]0;" in output
    assert output.endswith("\x1b[2K")


def test_log_progress_is_rate_limited(monkeypatch, capsys):
    for seconds, reporter in (0, progress.Progress()), (11, progress.Progress()):
        monkeypatch.setattr(progress.Progress, "elapsed_seconds", seconds)
        reporter.show(f"at {seconds}")
        reporter.show("too soon")
    assert capsys.readouterr() == ("", "at 11\n")


def test_log_progress_does_not_import_rich():
    program = (
        "import sys, tokspec.progress as p; list(p.track_progress('a', 1)); print(*sys.modules)"
    )
    assert b" rich" not in subprocess.check_output([sys.executable, "-c", program])
