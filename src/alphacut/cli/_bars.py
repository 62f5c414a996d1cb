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
    _last_line = 0.0

    def start(self) -> None:
        pass

    def stop(self) -> None:
        pass

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        super().advance(task_id, advance)
        began = min((task.start_time or 0 for task in self.tasks), default=0)
        if time.monotonic() - max(began, self._last_line) > _SECONDS_BETWEEN_LINES:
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
