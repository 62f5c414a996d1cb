"""The `--scheduler` option."""

from importlib.util import find_spec
from typing import Annotated, Any

import typer

from alphacut._errors import InputError

SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on the Dask cluster at this address."),
]


def load_dask() -> Any:
    """Return `alphacut.dask`, or name the extra that it needs."""
    if not (find_spec("dask") and find_spec("distributed")):
        raise InputError(
            "--scheduler needs Dask; install alphacut with its dask extra."
        )
    import alphacut.dask

    return alphacut.dask
