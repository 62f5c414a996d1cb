"""The `--scheduler` option."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from alphacut._errors import InputError
from alphacut.cli._console import note
from alphacut.cli._table_options import TableArguments

if TYPE_CHECKING:
    from alphacut.io._table import Table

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


class Training(NamedTuple):
    """A table or a random part of it, and what trains a learner on all its rows."""

    table: "Table"
    n_rows: int
    train: Callable[[Any], Any]


@contextmanager
def training(
    table: TableArguments, scheduler: str | None, seed: int
) -> Iterator[Training]:
    """Read a table for a fit. With a cluster, a large one is never held whole."""
    if scheduler is None:
        yield _on_whole(table.read(), None)
        return
    dask = load_dask()
    from alphacut.dask._file import fit_file
    from alphacut.io import _excerpts
    from alphacut.io._options import ReadOptions

    options = ReadOptions.of(**table.options)
    with dask.connect(scheduler):
        if table.source is None or not _excerpts.stands_alone(options):
            yield _on_whole(table.read(), dask.fit_table)
            return
        with _excerpts.open_labelled(table.source, options) as source:
            sample = _excerpts.is_large(source) and _excerpts.Sample(
                source, options, seed
            )
            rows: Any = sample.excerpt if sample else source
            read = replace(table, source=rows).read()
            read = replace(read, sources=table.inputs)
            if not sample:
                yield _on_whole(read, dask.fit_table)
                return
            read, part = sample.divide(read)
            note(*part.notes[len(read.notes) :])
            yield Training(part, sample.n_rows, lambda m: fit_file(m, sample, read))


def _on_whole(table: "Table", fit: Any) -> Training:
    from alphacut.workflows._train import train

    return Training(table, len(table), lambda learner: train(learner, table, fit))
