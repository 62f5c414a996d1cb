"""The decorator of every compiled kernel."""

import functools
import logging
from collections.abc import Callable
from typing import Any

try:
    import numba
    from numba.core import event
except Exception as error:
    # Any other error would pass for a missing name of ours, or for a damaged file.
    raise ImportError(
        f"Numba does not load: {type(error).__name__}: {error}. Install it again, in "
        "a version that supports this NumPy."
    ) from error

Kernel = Callable[..., Any]


def kernel(function: Kernel | None = None, **options: Any) -> Any:
    """Compile a function on first use, without the GIL, and cache it on disk."""
    if function is None:
        return functools.partial(kernel, **options)
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No cache folder is writable.
        return numba.njit(**options)(function)


class _CompilationNotice(event.Listener):
    """Explains the pause, once a process. Loading from the cache sends no event."""

    said = False

    def on_start(self, started: event.Event) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("alphacut.") and not self.said:
            self.said = True
            logging.getLogger("alphacut").warning(
                "Compiling alphacut's kernels for this machine. "
                "Later runs load them from a cache."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationNotice())
