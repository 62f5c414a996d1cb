"""Results to standard output; notes and progress to standard error."""

import functools
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import typer

from alphacut._progress import showing

if TYPE_CHECKING:
    from rich.console import Console


@functools.cache
def console() -> "Console":
    """Return the console. Markup is off, since it would swallow users' text."""
    from rich.console import Console

    return Console(
        stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


def note(*lines: str) -> None:
    """Tell the user something."""
    for line in lines:
        console().print(line)


def result(*lines: str) -> None:
    """Write results, which alone go to standard output."""
    for line in lines:
        typer.echo(line)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's progress, notes and warnings while a command runs."""
    from alphacut.cli._bars import make_bars

    def show_warning(message: object, *_: Any, **__: Any) -> None:
        note(f"Warning: {message}")

    logger, handler = logging.getLogger("alphacut"), _Notes()
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings(), make_bars(console()) as bars, showing(bars):
            warnings.showwarning = show_warning
            yield
    finally:
        logger.removeHandler(handler)
