"""`alphacut fit`: train a model, and score it out of sample."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from alphacut._errors import InputError
from alphacut.cli._cluster import SchedulerOption, training
from alphacut.cli._console import note, result
from alphacut.cli._options import (
    ClassPrior,
    Jobs,
    Report,
    Seed,
    check_outputs,
    prior_setting,
    writing_report,
)
from alphacut.cli._table_options import TableArguments, reads_table
from alphacut.workflows._methods import METHODS

_METHODS = " ".join(
    f"For {kind}: {', '.join(names)}." for kind, names in METHODS.items()
)


@reads_table
def fit(
    table: TableArguments,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="MODEL", help="The model to write."),
    ],
    method: Annotated[str, typer.Option(metavar="NAME", help=_METHODS)] = "auto",
    setting: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A parameter of the method."),
    ] = None,
    class_prior: ClassPrior = None,
    sensitivity: Annotated[
        float | None,
        typer.Option(
            metavar="SHARE", help="Set a threshold that finds this many cases."
        ),
    ] = None,
    positive: Annotated[
        str | None,
        typer.Option(metavar="CLASS", help="Which of two classes is a case."),
    ] = None,
    score: Annotated[bool, typer.Option(help="Score on held-out rows.")] = True,
    report: Report = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Train a model, and print its out-of-sample score."""
    from alphacut.cli._summary import reading_lines, score_lines
    from alphacut.io._model_file import save
    from alphacut.workflows import _train
    from alphacut.workflows._methods import make_learner
    from alphacut.workflows._recovery import recovery_of
    from alphacut.workflows._threshold import positive_column

    check_outputs([output, report], table.inputs)
    if positive is not None and sensitivity is None:
        raise InputError("--positive goes with --sensitivity; give both or neither.")
    if sensitivity is not None and not score:
        raise InputError(
            "--sensitivity chooses its threshold on scored rows; leave out --no-score."
        )
    if scheduler is not None and method != "rrl":
        raise InputError("A cluster trains RRL alone; add --method rrl.")
    settings = dict(map(_parse_setting, setting or ())) | prior_setting(class_prior)
    with training(table, scheduler, seed) as (read, n_rows, train):
        note(*reading_lines(read, n_rows))
        model = make_learner(
            method, read.labels, seed=seed, n_jobs=jobs or -1, settings=settings
        )
        if sensitivity is not None:
            case = positive_column(read.labels, positive, sensitivity)
        if score and "oob_score" in model.get_params():
            model.set_params(oob_score=True)
        model = train(model)
    findings = _train.findings_of(read, "Model report", recovery_of(model, read.labels))
    if score:
        findings = _train.with_scores(findings, model, read, seed)
    whole = {"Rows in the whole table": f"{n_rows:,}"} if n_rows > len(read) else {}
    findings = replace(findings, facts={**whole, "Method": method})
    if sensitivity is not None:
        findings = _train.with_threshold(findings, model, read, case, sensitivity)
    # A baseline that learned from a part of the rows would be no fair one.
    if report is not None and len(read) == n_rows:
        findings = _train.with_baseline(findings, read, seed, jobs or -1)

    with writing_report(findings, report):
        save(model, output)
    result(*score_lines(findings))
    note(f"Wrote {output}" + (f" and {report}." if report else "."))
    if model._holds_rows:
        can_drop = "keep_rows" in model.get_params()
        note(
            "The model holds training rows, and can give back their features and "
            "labels. Share it as you would the table"
            + (", or fit without --set keep_rows=true." if can_drop else ".")
        )


def _parse_setting(text: str) -> tuple[str, Any]:
    name, sign, value = text.partition("=")
    if not sign:
        raise InputError(f"--set is {text!r}; write NAME=VALUE.")
    keywords = {"true": True, "false": False, "none": None}
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError:
        return name.replace("-", "_"), keywords.get(value.lower(), value)
