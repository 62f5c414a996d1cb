"""Reading generated tables beside pandas; labels and columns; streaming; the limits.

Each file is read in a process of its own. Files are kept in the given folder.
"""

import argparse
import functools
import gzip
import itertools
import multiprocessing
import resource
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import xlsxwriter

import alphacut
from alphacut import FuzzyLabels, InputError, Intervals, Rankings, Ratings, read_table
from alphacut import preprocessing as prep
from alphacut.cli._app import app
from benchmarks._common import peak_megabytes, print_table, timed

DISTINCT_ROWS, WIDE = 50_000, 5000
# Per table: how pandas writes and reads it, and how alphacut is told its labels.
TABLES = {
    "numbers": ({}, {"label": "y"}),
    "with NA": ({}, {"label": "y"}),
    "copies": ({}, {"label": "y"}),
    "decimal commas": ({"sep": ";", "decimal": ","}, {"label": "y"}),
    "mixed": ({}, {"label": "y"}),
    "five raters": ({}, {"raters": "rater_*"}),
    "wide": ({}, {"label": "y"}),
}


def make_frame(kind):
    """Return 50 features, or 5,000 if wide, and labels over ten classes."""
    rng = np.random.default_rng(0)
    n, width = (500, WIDE) if kind == "wide" else (DISTINCT_ROWS, 50)
    frame = pd.DataFrame(rng.normal(size=(n, width - 1)).round(4)).add_prefix("x")
    classes = np.array([f"class {name}" for name in "abcdefghij"])
    if kind == "with NA":
        frame = frame.mask(rng.random(frame.shape) < 0.05)
    if kind == "mixed":
        for j in range(10):
            frame[f"x{j}"] = rng.choice([f"level {i}" for i in range(5 + 5 * j)], n)
            frame[f"x{j + 10}"] = rng.integers(100, size=n)
        for j in (20, 21):
            frame[f"x{j}"] = np.datetime64("2020-01-01") + rng.integers(1500, size=n)
    if kind == "five raters":
        return frame.assign(**{f"rater_{j}": rng.choice(classes, n) for j in range(5)})
    sets = rng.random((n, 10)) < 0.2
    return frame.assign(y=["|".join(classes[row]) for row in sets])


def table_file(folder, kind, n_rows):
    """Write the table once, as one block of rows repeated under fresh ids.

    The first feature counts the blocks, unless the rows are meant to be copies.
    """
    path = folder / f"{kind} {n_rows}.csv"
    if not path.exists():
        dialect = TABLES[kind][0]
        frame = make_frame(kind)
        header, *rows = frame.to_csv(index=False, na_rep="NA", **dialect).splitlines()
        mark = dialect.get("sep", ",")
        with path.open("w") as file:
            file.write(f"id{mark}block{mark}{header}\n")
            for row in range(n_rows):
                block, place = divmod(row, len(rows))
                block *= kind != "copies"
                file.write(f"s{row}{mark}{block}{mark}{rows[place]}\n")
    return path


def _measure(work, repeats):
    seconds, megabytes = timed(work)[0], peak_megabytes()
    return min([seconds, *(timed(work)[0] for _ in range(repeats - 1))]), megabytes


def alone(work, repeats=1):
    """Return the least seconds, and the first run's peak MB, in a new process."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["alphacut.cli._app", "alphacut.io._read"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(_measure, work, repeats).result()


def reading(arguments):
    rows = []
    for kind in arguments.tables:
        dialect, options = TABLES[kind]
        for n_rows in arguments.rows:
            n_rows //= WIDE // 50 if kind == "wide" else 1
            path = table_file(arguments.folder, kind, n_rows)
            ours = alone(
                functools.partial(read_table, path, **options), arguments.repeats
            )
            theirs = alone(
                functools.partial(pd.read_csv, path, **dialect), arguments.repeats
            )
            rows.append(
                {
                    "table": kind,
                    "rows": f"{n_rows:,}",
                    "seconds": ours[0],
                    "pandas": theirs[0],
                    "time ratio": ours[0] / theirs[0],
                    "MB": ours[1],
                    "pandas MB": theirs[1],
                    "memory ratio": ours[1] / theirs[1],
                }
            )
    print_table(rows)


def label_work(n):
    """Return calls on n labels over ten classes, whose text next to never repeats."""
    rng = np.random.default_rng(0)
    names = np.array([f"class {name}" for name in "abcdefghij"], object)
    shares = rng.dirichlet(np.ones(10), n)
    orders = names[np.argsort(shares, axis=1)]
    lists, raters = orders[:, :4].tolist(), pd.DataFrame(rng.choice(names, (n, 5)))
    answers = raters.reset_index().melt("index").sample(frac=1, random_state=0)
    threes = rng.dirichlet(np.ones(3), n)
    texts = {
        "label": [f"cat:{a:.6f}|dog:{b:.6f}|fox:{c:.6f}" for a, b, c in threes],
        "interval": [f"{a:.3f}..{a + b:.3f}" for a, b in 100 * shares[:, :2]],
        "ranking": list(map(">".join, orders)),
    }
    soft, discrete = (
        FuzzyLabels.from_probabilities(shares),
        rng.integers(3, size=(n, 20)),
    )
    X = rng.normal(size=(n, 20))
    selector = alphacut.RoughSetSelector(random_state=0)
    return {
        "FuzzyLabels.parse, soft labels": lambda: FuzzyLabels.parse(texts["label"]),
        "Intervals.parse": lambda: Intervals.parse(texts["interval"]),
        "Rankings.parse": lambda: Rankings.parse(texts["ranking"]),
        **{
            f"read_table, {option}": functools.partial(
                read_table, pd.DataFrame({"y": cells}), **{option: "y"}
            )
            for option, cells in texts.items()
        },
        "from_labels": lambda: FuzzyLabels.from_labels(orders[:, 0]),
        "from_sets": lambda: FuzzyLabels.from_sets(lists),
        "from_counts": lambda: FuzzyLabels.from_counts(shares),
        "from_probabilities": lambda: FuzzyLabels.from_probabilities(shares),
        "from_tests": lambda: FuzzyLabels.from_tests(discrete[:, :3] > 0, 0.9, 0.8),
        "Rankings": lambda: Rankings(shares + 1),
        "Ratings": lambda: Ratings(raters),
        "Ratings.from_long": lambda: Ratings.from_long(*(answers[c] for c in answers)),
        "optimistic_entropy": lambda: prep.optimistic_entropy(soft, discrete[:, :4]),
        "pignistic_entropy": lambda: prep.pignistic_entropy(soft, discrete[:, :4]),
        "reduct_possibility": lambda: prep.reduct_possibility(soft, discrete[:, :4]),
        "selector, discrete": lambda: selector.fit(discrete, discrete[:, :2].sum(1)),
        "selector, continuous": lambda: selector.fit(X, X[:, 0] * X[:, 1] > 0),
    }


def labels(arguments):
    for work in label_work(100).values():
        work()
    timings = {name: timed(work)[0] for name, work in label_work(100_000).items()}
    print_table([{"call": name, "seconds": s} for name, s in timings.items()])


def encoding(arguments):
    # Imported above, scikit-learn would count in every process's memory.
    from sklearn.compose import make_column_transformer
    from sklearn.preprocessing import OneHotEncoder

    frame = make_frame("mixed").drop(columns="y")
    texts = [f"x{j}" for j in range(10)]
    # The baseline has no use for dates, so it gets them as numbers.
    plain = frame.astype({"x20": "int64", "x21": "int64"})
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    sides = {
        "ms": (prep.TableEncoder(), frame),
        "scikit-learn": (
            make_column_transformer((one_hot, texts), remainder="passthrough"),
            plain,
        ),
    }
    steps = [("fit", None, 3), ("transform", None, 3), ("transform", 1, 30)]
    rows = []
    for method, n_rows, repeats in steps:
        rows.append({"step": method, "rows": n_rows or len(frame)})
        for side, (encoder, table) in sides.items():
            work = functools.partial(getattr(encoder, method), table[:n_rows])
            rows[-1][side] = 1000 * timed(work, repeats)[0]
    print_table(rows)


def parquet_file(path):
    """Write a CSV file again as Parquet, once, in row groups of a million rows."""
    copy = path.with_suffix(".parquet")
    if not copy.exists():
        pyarrow.parquet.write_table(pyarrow.csv.read_csv(path), copy)
    return copy


def _predict(model, path, output):
    app(["predict", str(model), str(path), "-o", str(output)], standalone_mode=False)


def _predict_with_pandas(model, path, output):
    """Do what a script would: a chunk at a time, with a scikit-learn model."""
    model, size = joblib.load(model), 50_000

    def answers(chunk):
        proba = model.predict_proba(chunk[model.feature_names_in_])
        frame = pd.DataFrame(proba.round(6), chunk.index).add_prefix("p_")
        return frame.assign(id=chunk["id"], prediction=model.classes_[proba.argmax(1)])

    if path.suffix == ".csv":
        for index, chunk in enumerate(pd.read_csv(path, chunksize=size)):
            mode = "a" if index else "w"
            answers(chunk).to_csv(output, mode=mode, header=not index, index=False)
        return
    batches = pyarrow.parquet.ParquetFile(path).iter_batches(size)
    tables = (pyarrow.table(answers(batch.to_pandas())) for batch in batches)
    first = next(tables)
    with pyarrow.parquet.ParquetWriter(output, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)


def streaming(arguments):
    from sklearn.linear_model import LogisticRegression

    folder, rows = arguments.folder, []
    table = read_table(table_file(folder, "numbers", 2000), label="y")
    ours = alphacut.GRMLinearClassifier().fit(table.features, table.labels)
    alphacut.save(ours, folder / "model")
    likeliest = table.labels.classes[table.labels.degrees.argmax(axis=1)]
    joblib.dump(LogisticRegression().fit(table.features, likeliest), folder / "pickle")
    for n_rows in arguments.rows:
        text = table_file(folder, "numbers", n_rows)
        for path in (text, parquet_file(text)):
            files = path, folder / f"out{path.suffix}"
            row = {"format": path.suffix, "rows": f"{n_rows:,}"}
            row["file MB"] = path.stat().st_size / 2**20
            work = functools.partial(_predict, folder / "model", *files)
            row["seconds"], row["MB"] = alone(work)
            if n_rows <= 10**6:
                work = functools.partial(
                    _predict_with_pandas, folder / "pickle", *files
                )
                row["pandas"], row["pandas MB"] = alone(work)
            rows.append(row)
    print_table(rows)


def files_past_the_limits(folder):
    """Write a small file for each limit."""
    files = {
        "a million ids as labels": folder / "ids.csv",
        "a million measurements as labels": folder / "measurements.csv",
        "a compressed cell of 1 GiB": folder / "cell.csv.gz",
        "JSON nested a million deep": folder / "deep.json",
        "a workbook with a cell in the far corner": folder / "corner.xlsx",
        "a workbook that unpacks to 1 GiB": folder / "packed.xlsx",
    }
    ids, measurements, cell, deep, corner, packed = files.values()
    if not packed.exists():
        ids.write_text("y\n" + "".join(f"s{i}\n" for i in range(10**6)))
        measurements.write_text("y\n" + "".join(f"{i / 7}\n" for i in range(10**6)))
        cell.write_bytes(gzip.compress(b"y\n") + gzip.compress(b"a" * 2**24) * 64)
        deep.write_text("[" * 10**6)
        with xlsxwriter.Workbook(corner) as book:
            sheet = book.add_worksheet()
            sheet.write("A1", "y")
            sheet.write("XFD1048576", "a")
        with (
            zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
            book.open("xl/sharedStrings.xml", "w") as part,
        ):
            part.writelines([b" " * 2**24] * 64)
    return files


def _refuse(path):
    resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CPU, (int(time.process_time()) + 10,) * 2)
    try:
        read_table(path, label="y")
    except InputError:
        return
    raise AssertionError(f"{path} was not refused")


def limits(arguments):
    rows = []
    for name, path in files_past_the_limits(arguments.folder).items():
        seconds, megabytes = alone(functools.partial(_refuse, path))
        rows.append({"refused": name, "seconds": seconds, "MB": megabytes})
    print_table(rows)


if __name__ == "__main__":
    parts = {f.__name__: f for f in (reading, labels, encoding, streaming, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a scratch folder")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--rows", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for part in arguments.parts:
        parts[part](arguments)
