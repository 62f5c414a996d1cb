import subprocess
import sys

import pytest
from typer.testing import CliRunner

from alphacut.cli._app import app


def run(text, *options):
    return CliRunner().invoke(app, ["labels", "-", *options], input=text)


@pytest.mark.parametrize(
    ("text", "options", "printed"),
    [
        ("x,y\n.5,b\n.7,a:1|b:0.4\n", ["--label", "y"], "a,b\n0,1\n1,0.4\n"),
        ("r1,r2,r3\na,b,b\n", ["--raters", "r*"], "a,b\n0.5,1\n"),
        ("y\n<3\n4..5\n", ["--interval", "y"], "lower,upper\n-inf,3\n4,5\n"),
        ("y\nb>a\nc>a\n", ["--ranking", "y"], "a,b,c\n2,1,\n2,,1\n"),
        ("y\n>=b\n", ["--label", "y", "--order", "c,b,a"], "c,b,a\n0,1,1\n"),
        ("y\n=a\nb\n", ["--label", "y"], "'=a,b\n1,0\n0,1\n"),
    ],
)
def test_prints_each_kind(text, options, printed):
    result = run(text, *options)
    assert (result.exit_code, result.stdout) == (0, printed)


def test_known_accuracies_outweigh_votes():
    options = ["--raters", "*", "--accuracy", "a=0.95,b=0.6,c=0.6"]
    cat, dog = run("a,b,c\ncat,dog,dog\n", *options).stdout.split()[1].split(",")
    odds = (0.95 * 0.4**2) / (0.05 * 0.6**2)
    assert (float(cat), float(dog)) == pytest.approx((1, 2 / (1 + odds)), abs=1e-3)


def test_bad_input_exits_2():
    result = run("x,y\n1,a\n", "--label", "z")
    assert (result.exit_code, result.stdout) == (2, "")


def test_never_overwrites_its_input(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("y\na\nb\n")
    options = ["labels", str(path), "--label", "y", "-o", str(path)]
    assert CliRunner().invoke(app, options).exit_code == 2
    assert path.read_text() == "y\na\nb\n"


def test_a_closed_pipe_ends_quietly(tmp_path):
    (tmp_path / "t.csv").write_text("y\n" + "a\nb\n" * 100_000)
    command = [sys.executable, "-m", "alphacut", "labels", "t.csv", "--label", "y"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, stdout=pipe, stderr=pipe) as process:
        assert process.stdout.readline() == b"a,b\n"
        process.stdout.close()
        assert b"rror" not in process.stderr.read()
    assert process.returncode == 0
