"""The program among files, signals and streams that are not as it would like."""

import errno
import os
import subprocess
import sys
import tempfile
import time

import pytest
from typer.testing import CliRunner

from alphacut.cli import _app

TABLE = "kg,pet\n" + "".join(f"{n * 1.5},{['猫', 'dog'][n > 19]}\n" for n in range(40))
PROGRAM = [sys.executable, "-m", "alphacut"]
FIT = ["fit", "pets.csv", "--label", "pet", "--method", "gaussian"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pets.csv").write_text(TABLE, "utf-8")
    return tmp_path


def test_a_write_protected_output_is_kept_and_found_before_reading(folder):
    (folder / "model").write_text("mine")
    (folder / "model").chmod(0o444)
    result = CliRunner().invoke(_app.app, [*FIT, "-o", "model"])
    assert result.stderr == "Error: model: The file is write-protected.\n"
    assert (folder / "model").read_text() == "mine"


def test_an_unwritable_output_is_found_before_reading(monkeypatch):
    result = CliRunner().invoke(_app.app, ["audit", *FIT[1:4], "-o", "out.json"])
    assert result.stderr.startswith("Error: Cannot write out.json")

    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied", ".part-x")

    monkeypatch.setattr(tempfile, "mkdtemp", refuse)
    result = CliRunner().invoke(_app.app, [*FIT, "-o", "model"])
    assert result.stderr == "Error: model: Permission denied.\n"


def test_sigterm_leaves_no_copy_of_standard_input(folder):
    (scratch := folder / "scratch").mkdir()
    with subprocess.Popen(
        [*PROGRAM, "labels", "-", "--label", "pet", "-o", "scratch/out.csv"],
        stdin=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(scratch)},
    ) as process:
        while process.poll() is None and not any(scratch.glob("*/table")):
            time.sleep(0.01)
        process.terminate()
        assert process.wait() == 143
    assert not any(scratch.iterdir())


def test_a_closed_standard_output():
    done = subprocess.run(
        ["sh", "-c", '"$@" >&-', "sh", *PROGRAM, "labels", *FIT[1:4]],
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (
        0,
        b"Read 40 rows, 40 of them labelled.\n",
    )


def test_a_standard_output_that_lacks_a_character():
    threshold = ["--sensitivity", "0.8", "--positive", "猫", "-o", "model"]
    done = subprocess.run(
        [*PROGRAM, *FIT, *threshold],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert done.returncode == 0
    assert rb"Threshold: \u732b" in done.stdout


def test_patterns_are_not_expanded_against_file_names(monkeypatch):
    asked = {}
    monkeypatch.setattr(_app, "app", lambda **options: asked.update(options))
    for name in ("signal.signal", "gc.set_threshold", "gc.freeze"):
        monkeypatch.setattr(name, lambda *_: None)
    _app.main()
    assert asked["windows_expand_args"] is False


def test_a_broken_numba_shows_its_own_error(folder):
    (folder / "numba.py").write_text("raise AttributeError('numpy has no trapz')")
    done = subprocess.run(
        [*PROGRAM, *FIT, "-o", "model"], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert "Numba does not load: AttributeError: numpy has no trapz" in done.stderr


def test_a_model_no_better_than_a_constant_says_so(folder):
    assert (
        "constant, which" not in CliRunner().invoke(_app.app, [*FIT, "-o", "m"]).stdout
    )
    rows = (f"{n % 7}.{n},{'aab'[n % 3]}\n" for n in range(90))
    (folder / "pets.csv").write_text("kg,pet\n" + "".join(rows))
    result = CliRunner().invoke(_app.app, [*FIT, "-o", "m", "--report", "page.html"])
    for text in (result.stdout, (folder / "page.html").read_text("utf-8")):
        assert "no better than the best constant" in text
