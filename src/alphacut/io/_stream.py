"""A table of new rows, read in pieces for a fitted model."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from alphacut._errors import InputError, RowError, listed
from alphacut._progress import progress
from alphacut.io._options import ReadOptions
from alphacut.io._roles import find_column
from alphacut.io._sheet import Sheet, as_series, hints_of, usual_decimal
from alphacut.io._source import Batch, PlainNumbers, Source
from alphacut.preprocessing._cells import as_text, coded, fold_header
from alphacut.preprocessing._columns import find_columns
from alphacut.preprocessing._dates import orders_shown
from alphacut.preprocessing._encoder import TableEncoder
from alphacut.preprocessing._screening import may_name_id, names_id


class _Piece(NamedTuple):
    """Some rows: their features for the model, their ids, and their lines."""

    features: Any
    ids: pd.Series | None
    sheet: Sheet


def predicted_pieces(
    source: Source,
    model: Any,
    options: ReadOptions,
    answer_all: Callable[[Iterator[Any]], Iterator[pd.DataFrame]],
) -> Iterator[pd.DataFrame]:
    """Yield `answer_all`'s frame for each piece of features, with the ids first."""
    waiting: deque[_Piece] = deque()

    def features() -> Iterator[Any]:
        for piece in _pieces(source, model, options):
            waiting.append(piece)
            yield piece.features

    try:
        for frame in answer_all(features()):
            if (ids := waiting.popleft().ids) is not None:
                frame.insert(0, ids.name, ids.array, allow_duplicates=True)
            yield frame
    except RowError as error:
        with waiting[0].sheet.locating():
            raise error


def _pieces(source: Source, model: Any, options: ReadOptions) -> Iterator[_Piece]:
    """Yield the rows a few megabytes at a time, to be read as in training."""
    encoder = model.encoder_ or _by_position(source, model.n_features_in_, options)
    positions = find_columns(encoder.columns_, source.columns, source.name)
    names = [source.columns[position] for position in positions]
    id_column = _id_column(source, encoder, names, options)
    kinds = dict(zip(names, encoder.spellings_.values(), strict=True))
    numbers = [name for name in names if kinds[name].kind == "number"]
    dates = {name: kinds[name].dates for name in names if kinds[name].kind == "date"}
    hints, plain = hints_of(options), PlainNumbers(blanks={"", "NA"})
    with progress("Predicting rows", None) as advance:
        keep_blank = len(source.columns) == 1
        for index, batch in enumerate(source.rows(plain, keep_blank)):
            # What earlier rows proved holds for later ones, which may prove nothing.
            if index == 0 and (mark := usual_decimal(batch, numbers, hints)) != "both":
                hints = replace(hints, usual_decimal=mark)
                if mark:
                    plain.mark = mark
                    plain.columns = {name for name in numbers if not kinds[name].unit}
            if dates and not hints.dates:
                hints = replace(hints, dates=_date_order(source, batch, dates, index))
            frame = as_series(
                batch.table.select(names).rename_columns(encoder.columns_)
            )
            sheet = Sheet(source, {}, batch.lines, hints, set())
            features, ids = hints.attach(frame), None
            if model.encoder_ is None:
                with sheet.locating():
                    features = encoder.transform(features)
            if id_column:
                ids = as_text(batch.table[id_column]).to_pandas().rename(id_column)
            yield _Piece(features, ids, sheet)
            advance(len(frame))


def _by_position(source: Source, n_features: int, options: ReadOptions) -> TableEncoder:
    """Make an encoder for a model that was trained on an array."""
    names = [n for n in source.columns if n != options.id and not may_name_id(n)]
    if len(names) != n_features:
        raise InputError(
            f"The model was trained on {n_features:,} columns without names, so "
            f"{source.name} must hold just those, in order, and any id. It has "
            f"{listed(names)}."
        )
    return TableEncoder().fit(pd.DataFrame(0.0, index=[0], columns=names))


def _id_column(
    source: Source, encoder: TableEncoder, features: list[str], options: ReadOptions
) -> str | None:
    if options.id:
        return find_column(options.id, source)
    spare = sorted(set(source.columns) - set(features), key=source.columns.index)
    trained = fold_header(encoder.id_column_ or "")
    found = [name for name in spare if fold_header(name) == trained]
    return next(iter(found or filter(names_id, spare)), None)


def _date_order(
    source: Source, batch: Batch, trained: dict[str, str], index: int
) -> str | None:
    shown = orders_shown(coded(batch.table[name]).distinct for name in trained)
    if len(shown) != 1:
        return None
    (order,) = shown
    if index and set(trained.values()) - {order, ""}:
        raise source.error(
            batch.lines[0],
            f"dates from here on are {order}, unlike those that the model was trained "
            f"on. Use --dates {order}.",
        )
    return order
