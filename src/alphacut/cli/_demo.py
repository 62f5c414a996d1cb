"""`alphacut demo`: the main job, on built-in data."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from alphacut.cli._console import note


def demo(
    context: typer.Context,
    folder: Annotated[Path, typer.Option(help="Where its files go.")] = Path(
        "alphacut-demo"
    ),
) -> None:
    """Train, predict and audit on handwritten digits with simulated raters."""
    from alphacut.io.writers import write_table
    from alphacut.workflows import demo_tables

    folder.mkdir(parents=True, exist_ok=True)
    rated, new, model, predictions, audit, report = (
        str(folder / name)
        for name in (
            *("digits.csv", "new-digits.csv", "digits.alphacut"),
            *("predictions.csv", "audit.csv", "report.html"),
        )
    )
    for table, path in zip(demo_tables(), (rated, new), strict=True):
        write_table(table, path)
    note(
        f"{rated} holds handwritten digits that scikit-learn bundles.",
        "Its five raters are simulated: they make mistakes and skip rows.",
        "The true digits are used for scoring only.",
    )
    labels = [rated, "--raters", "rater_*", "--id", "id", "--truth", "truth"]
    commands = [
        ["fit", *labels, "--no-score", "-o", model],
        ["predict", model, new, "--coverage", "0.9", "-o", predictions],
        ["audit", *labels, "-o", audit, "--report", report],
    ]
    lines = [shlex.join(["alphacut", *command]) for command in commands]
    (folder / "commands.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")
    for command, line in zip(commands, lines, strict=True):
        note("", f"$ {line}")
        if status := context.find_root().command.main(command, standalone_mode=False):
            raise typer.Exit(status)
    note("", f"Open {report}. To repeat this, see {folder / 'commands.txt'}.")
