"""The `alphacut` program: its commands, and how it ends."""

import functools
import gc
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

from alphacut._errors import InputError
from alphacut.cli._audit import audit
from alphacut.cli._compare import compare
from alphacut.cli._console import note, reporting
from alphacut.cli._demo import demo
from alphacut.cli._fit import fit
from alphacut.cli._labels import labels
from alphacut.cli._predict import predict

app = typer.Typer(
    help="Learn from imprecise labels: sets, degrees, raters, intervals and rankings.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*args: Any, **options: Any) -> None:
        try:
            command(*args, **options)
            sys.stdout.flush()
        except BrokenPipeError:
            # Otherwise Python reports the pipe again as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (InputError, OSError, MemoryError) as error:
            note(f"Error: {_cause(error)}")
            raise typer.Exit(2) from None
        except SystemError as error:
            # Numba wraps a Ctrl-C that arrives while a kernel returns an array.
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            raise cause if isinstance(cause, KeyboardInterrupt) else error from None

    return run


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory; use fewer rows, or --method rrl."
    if isinstance(error, OSError) and error.strerror:
        return (
            f"{error.filename}: {error.strerror}." if error.filename else error.strerror
        )
    return str(error)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"alphacut {version('alphacut')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version.", callback=_show_version),
    ] = False,
) -> None:
    pass


# The demo runs other commands, which report for themselves.
app.command()(_guarded(demo))
for _command in (labels, fit, predict, audit, compare):
    app.command()(_guarded(reporting()(_command)))


def main() -> None:
    """Run the command line."""
    # Imports create many lasting objects. Searching them for cycles, again and
    # again and then at exit, would slow a small job by a sixth.
    gc.set_threshold(100_000)
    try:
        app(prog_name="alphacut")
    finally:
        gc.freeze()
