"""Reading generated tables, beside pandas.read_csv; streaming; the stated limits.

Every measurement runs in a process of its own. Files are kept in the given folder.
"""

import argparse
import functools
import gzip
import multiprocessing
import resource
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import xlsxwriter

import alphacut
from alphacut import InputError, read_table
from alphacut.cli._app import app
from benchmarks._common import peak_megabytes, print_table, timed

DISTINCT_ROWS = 50_000
# Per table: how pandas writes and reads it, and how alphacut is told its labels.
TABLES = {
    "numbers": ({}, {"label": "y"}),
    "with NA": ({}, {"label": "y"}),
    "decimal commas": ({"sep": ";", "decimal": ","}, {"label": "y"}),
    "mixed": ({}, {"label": "y"}),
    "five raters": ({}, {"raters": "rater_*"}),
}


def make_frame(kind):
    """Return 50 features and labels over ten classes."""
    rng, n = np.random.default_rng(0), DISTINCT_ROWS
    frame = pd.DataFrame(rng.normal(size=(n, 50)).round(4)).add_prefix("x")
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
    """Write the table once, as one block of rows repeated under fresh ids."""
    path = folder / f"{kind} {n_rows}.csv"
    if not path.exists():
        dialect = TABLES[kind][0]
        frame = make_frame(kind)
        header, *rows = frame.to_csv(index=False, na_rep="NA", **dialect).splitlines()
        mark = dialect.get("sep", ",")
        with path.open("w") as file:
            file.write(f"id{mark}{header}\n")
            file.writelines(f"s{i}{mark}{rows[i % len(rows)]}\n" for i in range(n_rows))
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


def _command(*words):
    app(list(map(str, words)), standalone_mode=False)


def streaming(arguments):
    folder, rows = arguments.folder, []
    table = read_table(table_file(folder, "numbers", 2000), label="y")
    model = alphacut.GRMLinearClassifier().fit(table.features, table.labels)
    alphacut.save(model, folder / "model")
    for n_rows in arguments.rows:
        path = table_file(folder, "numbers", n_rows)
        words = ("predict", folder / "model", path, "-o", folder / "out.csv")
        seconds, megabytes = alone(functools.partial(_command, *words))
        size = path.stat().st_size / 2**20
        rows.append(
            {
                "rows": f"{n_rows:,}",
                "file MB": size,
                "seconds": seconds,
                "MB": megabytes,
            }
        )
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
    parts = {"reading": reading, "streaming": streaming, "limits": limits}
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
