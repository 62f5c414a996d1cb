"""`alphacut predict`: a model's answers for new rows."""

import functools
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from alphacut.cli._cluster import SchedulerOption, load_dask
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
        typer.Option(
            metavar="SHARE",
            help="Add a set of classes that holds the true one this often.",
        ),
    ] = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Predict each row of a table, of any size, in its order."""
    from alphacut.engines._blas import threads_for
    from alphacut.io._model_file import load
    from alphacut.io._open import open_source
    from alphacut.io._options import ReadOptions
    from alphacut.io._outputs import check_output
    from alphacut.io._stream import predicted_pieces
    from alphacut.io._write import write_table
    from alphacut.workflows._predict import prediction_frame

    check_output(output, [model, *table.inputs])
    options, fitted = ReadOptions.of(**table.options), load(model)
    answer = functools.partial(prediction_frame, coverage=coverage)
    with ExitStack() as stack:
        if not fitted._holds_rows:
            # Its products are small, and idle BLAS threads would spin on the cores
            # that read and write.
            stack.enter_context(threads_for(0))
        if scheduler is None:
            answer_all = functools.partial(map, functools.partial(answer, fitted))
        else:
            dask = load_dask()
            stack.enter_context(dask.connect(scheduler))
            answer_all = functools.partial(dask.map_in_order, answer, fitted)
        wanted = fitted.encoder_.columns_ if fitted.encoder_ else []
        source = stack.enter_context(open_source(table.source, options, wanted))
        write_table(predicted_pieces(source, fitted, options, answer_all), output)
    for sentence in source.notes:
        note(sentence)
