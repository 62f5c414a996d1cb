"""Progress of long work, silent unless a program asks to show it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_display: ContextVar[Any] = ContextVar("display", default=None)


@contextmanager
def showing(display: Any) -> Iterator[None]:
    """Send progress to a `rich.progress.Progress` while the block runs."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Yield `advance(steps=1)`, which any thread may call."""
    display = _display.get()
    if display is None:
        yield lambda steps=1: None
        return
    task = display.add_task(description, total=total)
    try:
        yield lambda steps=1: display.advance(task, steps)
    finally:
        display.remove_task(task)
