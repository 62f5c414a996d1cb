"""`alphacut compare`: cross-validate several methods."""

from typing import Annotated

import typer

from alphacut import workflows
from alphacut.cli._cluster import SchedulerOption, connected, load_dask
from alphacut.cli._console import note, result
from alphacut.cli._labels import Output
from alphacut.cli._options import Jobs, Report, Seed, check_outputs, writing_report
from alphacut.cli._table_options import TableArguments, describe, reads_table
from alphacut.io import writers


@reads_table
def compare(
    table: TableArguments,
    method: Annotated[
        list[str] | None,
        typer.Option("--method", "--methods", metavar="A,B,...", help="Only these."),
    ] = None,
    folds: Annotated[int, typer.Option(min=2, metavar="N", help="Folds.")] = 5,
    repeats: Annotated[
        int, typer.Option(min=1, metavar="N", help="Times to shuffle and split again.")
    ] = 1,
    output: Output = None,
    report: Report = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Cross-validate several methods on the same folds, and rank them."""
    check_outputs([output, report], table.inputs)
    writers.check_format(output)
    with connected(scheduler):
        describe(read := table.read())
        if scheduler is not None:
            workflows.encode_items(read, load_dask().map_in_order)
        found = workflows.compare(
            read,
            methods=method or (),
            n_folds=folds,
            n_repeats=repeats,
            seed=seed,
            n_jobs=jobs or -1,
        )
    with writing_report(found, report):
        if output is not None:
            writers.write_table(found.table.reset_index(), output)
    result(*found.summary())
    note(*(f"Wrote {path}." for path in (output, report) if path))
