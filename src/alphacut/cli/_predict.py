"""`alphacut predict`: a model's answers for new rows."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from alphacut.cli._console import note
from alphacut.cli._labels import Output
from alphacut.cli._table_options import TableArguments, reads_rows


@reads_rows
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file from fit.")],
    table: TableArguments,
    output: Output = None,
    coverage: Annotated[
        float | None,
        typer.Option(help="Add a set or interval that holds the truth this often."),
    ] = None,
) -> None:
    """Predict each row of a table, of any size, in its order."""
    from alphacut.io._model_file import load
    from alphacut.io._open import open_source
    from alphacut.io._options import ReadOptions
    from alphacut.io._stream import read_pieces
    from alphacut.io._write import check_output, write_table
    from alphacut.workflows._predict import prediction_frame

    check_output(output, [model, *table.inputs])
    options, fitted = ReadOptions.of(**table.options), load(model)

    def predictions(source: Any) -> Iterator[Any]:
        for features, ids, sheet in read_pieces(source, fitted, options):
            with sheet.locating():
                frame = prediction_frame(fitted, features, coverage)
            if ids is not None:
                frame.insert(0, ids.name, ids.array, allow_duplicates=True)
            yield frame

    wanted = fitted.encoder_.columns_ if fitted.encoder_ else []
    with open_source(table.source, options, wanted) as source:
        write_table(predictions(source), output)
    for sentence in source.notes:
        note(sentence)
