"""Report progress on standard error. `rich` is imported only to draw on a terminal."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Self, TypeVar

from tokspec.formatting import escape_text

if TYPE_CHECKING:
    import rich.progress

T = TypeVar("T")
_REDRAW_INTERVAL_SECONDS = 0.1
_LOG_INTERVAL_SECONDS = 10


class Progress:
    """A status line that is redrawn on a terminal, and printed periodically in a log.

    With a `total` the line has a bar. Call `clear` before printing anything else.
    """

    def __init__(self, total: int | None = None) -> None:
        self._total = total
        self._start_time = time.monotonic()
        self._last_write_seconds = 0.0
        self._is_drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    def show(self, text: str, done: int = 0) -> None:
        """Display `text` and the count of `done` items, unless the last update was too recent."""
        count = "" if self._total is None else f"{done:,} of {self._total:,}"
        line = escape_text(" ".join(filter(None, (count, text))))
        waited = self.elapsed_seconds - self._last_write_seconds
        if sys.stderr.isatty():
            if waited > _REDRAW_INTERVAL_SECONDS or not self._is_drawn:
                self._draw(line, done)
                self._last_write_seconds = self.elapsed_seconds
        elif waited > _LOG_INTERVAL_SECONDS:
            print(line, file=sys.stderr, flush=True)
            self._last_write_seconds = self.elapsed_seconds

    def clear(self) -> None:
        if self._is_drawn:
            self._display.stop()
            self._is_drawn = False

    def _draw(self, line: str, done: int) -> None:
        display = self._display
        display.update(display.task_ids[0], description=line, completed=done)
        if self._is_drawn:
            display.refresh()
        else:
            self._is_drawn = True
            display.start()
            display.console.show_cursor()  # a killed process could not restore it

    @cached_property
    def _display(self) -> "rich.progress.Progress":
        from rich import console, progress

        bar = [] if self._total is None else [progress.BarColumn(20)]
        display = progress.Progress(
            *bar,
            progress.TextColumn("{task.description}", markup=False),
            console=console.Console(stderr=True),
            transient=True,
            auto_refresh=False,  # its thread would not be safe where workers are forked
            redirect_stdout=False,
            redirect_stderr=False,
        )
        display.add_task("", total=self._total)
        return display


def track_progress(
    items: Iterable[T], total: int, name: Callable[[T], str] = lambda _: ""
) -> Iterator[T]:
    """Yield `items`, with a progress bar that shows the `name` of the current item."""
    with Progress(total) as progress:
        for done, item in enumerate(items):
            progress.show(name(item), done)
            yield item
