"""Progress as bars on a terminal, and as an occasional line in a log."""

import time

from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskID,
    TaskProgressColumn,
    TimeElapsedColumn,
)

_SECONDS_BETWEEN_LINES = 5


class _Lines(Progress):
    def start(self) -> None:
        self._last_line = time.monotonic()

    def stop(self) -> None:
        pass

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        super().advance(task_id, advance)
        if time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            self.console.print(
                "; ".join(
                    f"{task.description}: {task.completed:,.0f}"
                    + (f" of {task.total:,.0f}" if task.total else "")
                    for task in self.tasks
                )
            )


def make_bars(console: Console) -> Progress:
    """Return the display that suits the console."""
    return (Progress if console.is_terminal else _Lines)(
        "{task.description}",
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
