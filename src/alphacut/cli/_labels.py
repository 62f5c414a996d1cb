"""`alphacut labels`: how the labels were read."""

from pathlib import Path
from typing import Annotated

import typer

from alphacut.cli._console import note
from alphacut.cli._table_options import TableArguments, reads_table
from alphacut.io import writers

Output = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FILE",
        help="A .csv, .xlsx or .parquet file to write.",
    ),
]


@reads_table
def labels(table: TableArguments, output: Output = None) -> None:
    """Print how the labels were read: degrees per class, ends or positions."""
    writers.check_output(output, table.inputs)
    read = table.read()
    note(
        f"Read {len(read):,} rows, {read.labels.is_labelled.sum():,} of them labelled."
    )
    writers.write_table(read.label_frame(), output)
