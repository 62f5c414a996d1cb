"""`alphacut compare`: cross-validate several methods."""

from typing import Annotated

import typer

from alphacut.cli._cluster import SchedulerOption, connected
from alphacut.cli._console import note, result
from alphacut.cli._labels import Output
from alphacut.cli._options import Jobs, Report, Seed, check_outputs, writing_report
from alphacut.cli._table_options import TableArguments, reads_table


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
    from alphacut.cli._summary import comparison_lines, reading_lines
    from alphacut.io._write import check_format, write_table
    from alphacut.workflows._compare import compare_methods

    check_outputs([output, report], table.inputs)
    check_format(output)
    methods = [name.strip() for names in method or () for name in names.split(",")]
    with connected(scheduler):
        read = table.read()
        note(*reading_lines(read))
        findings = compare_methods(
            read,
            methods,
            n_folds=folds,
            n_repeats=repeats,
            seed=seed,
            n_jobs=jobs or -1,
        )
    assert findings.comparison is not None
    with writing_report(findings, report):
        if output is not None:
            write_table(findings.comparison.table.reset_index(), output)
    result(*comparison_lines(findings))
    note(*(f"Wrote {path}." for path in (output, report) if path))
