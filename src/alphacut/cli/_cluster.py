"""The `--scheduler` option."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any

import typer

from alphacut._errors import InputError
from alphacut.cli._table_options import TableArguments

if TYPE_CHECKING:
    from alphacut.io import Table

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
    import dask
    import distributed

    import alphacut.dask

    # It would print a traceback beside our own message.
    logging.getLogger(distributed.Client.__module__).setLevel(logging.CRITICAL)
    # Rows travel inside their task, so that they outlive a worker.
    dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"})
    return alphacut.dask


def connected(scheduler: str | None) -> AbstractContextManager[Any]:
    """Work on the cluster, if there is one, while the block runs."""
    return nullcontext() if scheduler is None else load_dask().connect(scheduler)


def encode_on(scheduler: str | None, table: "Table") -> None:
    """Run the table's pretrained encoders on the cluster, if there is one."""
    from alphacut.workflows import encode_items

    if scheduler is not None:
        with connected(scheduler):
            encode_items(table, load_dask().map_in_order)


def needs_encoder(table: TableArguments) -> bool:
    """Tell whether the options ask for a pretrained encoder."""
    return bool(table.options["encoder"] or table.options["image"])


@contextmanager
def training(
    table: TableArguments, scheduler: str | None, seed: int
) -> Iterator[tuple["Table", int, Any]]:
    """Yield a table or a sample of it, its rows' number, and any cluster's trainer."""
    from alphacut.io import read_table

    if scheduler is None or needs_encoder(table):
        read = read_table(table.source, **table.options)
        encode_on(scheduler, read)
        yield read, len(read), None
        return
    dask = load_dask()
    with (
        dask.connect(scheduler),
        dask.read_for_cluster(table.source, table.options, seed) as (
            read,
            n_rows,
            train,
        ),
    ):
        yield replace(read, sources=table.inputs), n_rows, train
