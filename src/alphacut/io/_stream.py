"""A table of new rows, read in pieces for a fitted model."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from alphacut._errors import InputError, RowError, listed
from alphacut._progress import progress
from alphacut.columns import (
    BareColumns,
    TableEncoder,
    as_text,
    find_columns,
    fold_header,
    may_name_id,
    names_id,
)
from alphacut.tables import (
    Convention,
    ReadOptions,
    Sheet,
    as_frame,
    bare_columns,
    find_column,
    hints_of,
)
from alphacut.tables.formats import Batch, Source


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
    spellings = dict(zip(names, encoder.spellings_.values(), strict=True))
    trained = dict(zip(names, encoder.columns_, strict=True)) | {"": ""}
    hints = replace(hints_of(options, source), is_part=True)
    marks, orders = (
        Convention(
            option, source, [n for n in names if spellings[n].kind == kind], stated
        )
        for option, kind, stated in [
            ("decimal", "number", options.decimal),
            ("dates", "date", options.dates),
        ]
    )
    unitless = [
        n for n in names if spellings[n].kind == "number" and not spellings[n].unit
    ]

    def columns_of(batch: Batch) -> dict[str, Any]:
        return dict(zip(names, batch.table.select(names).columns, strict=True))

    def frame_of(columns: dict[str, Any]) -> pd.DataFrame:
        return as_frame({trained[name]: cells for name, cells in columns.items()})

    known = BareColumns()
    tallies: dict[str, Any] = {}
    categories_fit = False
    with progress("Predicting rows", None) as advance:
        for batch in source.rows(len(source.columns) == 1, known):
            bare = bare_columns(columns := columns_of(batch), unitless, hints)
            proven: dict[str, list[str]] = defaultdict(list)
            marks.see(batch, bare.marks)
            orders.see(batch, {})
            for name, found in [*marks.proven.items(), *orders.proven.items()]:
                proven[trained[name]] += sorted(found)
            hints = replace(hints, proven=dict(proven))
            known.marks = (known.marks or bare.marks) if marks.are_alike else {}
            known.blanks = known.blanks | bare.blanks
            frame = frame_of(columns if marks.are_alike else columns_of(batch))
            try:
                encoder.check_categories(
                    [] if categories_fit else [frame], hints, tallies
                )
            except InputError:
                # The file may be sorted, with all of a new category's rows together.
                whole = map(frame_of, map(columns_of, source.rows()))
                encoder.check_categories(whole, hints)
                tallies, categories_fit = {}, True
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
