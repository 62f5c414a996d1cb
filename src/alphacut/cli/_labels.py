"""`alphacut labels`: how the labels were read."""

from pathlib import Path
from typing import Annotated

import typer

from alphacut.cli._console import note
from alphacut.cli._table_options import TableArguments, reads_table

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
    from alphacut.io._label_frame import label_frame
    from alphacut.io._outputs import check_output
    from alphacut.io._write import write_table

    check_output(output, table.inputs)
    read = table.read()
    note(
        f"Read {len(read):,} rows, {read.labels.is_labelled.sum():,} of them labelled."
    )
    write_table(label_frame(read.labels), output)
