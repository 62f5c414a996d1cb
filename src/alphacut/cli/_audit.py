"""`alphacut audit`: which labels were probably true, and how good the raters are."""

from dataclasses import replace

from alphacut.cli._console import note
from alphacut.cli._labels import Output
from alphacut.cli._options import (
    ClassPrior,
    Jobs,
    Report,
    Seed,
    check_outputs,
    prior_setting,
    writing_report,
)
from alphacut.cli._table_options import TableArguments, reads_table_and_proba


@reads_table_and_proba
def audit(
    table: TableArguments,
    output: Output = None,
    report: Report = None,
    class_prior: ClassPrior = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> None:
    """Recover each row's label, and say which rows are most worth relabelling."""
    from alphacut.cli._summary import rater_lines, reading_lines, score_lines
    from alphacut.io._outputs import check_output
    from alphacut.io._write import check_format, write_table
    from alphacut.workflows import _train
    from alphacut.workflows._methods import make_learner
    from alphacut.workflows._recovery import (
        recover_with_proba,
        recover_without_features,
        recovery_of,
    )
    from alphacut.workflows._review_sheet import review_sheet

    check_outputs([output, report], table.inputs)
    check_format(output)
    settings = prior_setting(class_prior)
    read = table.read()
    note(*reading_lines(read))
    model = recovery = None
    if read.proba is not None:
        recovery = recover_with_proba(read, **settings)
        read = replace(read, features=read.proba)
    elif read.features.shape[1]:
        model = make_learner(
            "auto", read.labels, seed=seed, n_jobs=jobs or -1, settings=settings
        )
        recovery = recovery_of(_train.train(model, read), read.labels)
    else:
        recovery = recover_without_features(read.labels, **settings)
    assert recovery is not None
    findings = _train.findings_of(read, "Label audit", recovery)
    is_workbook = output is not None and output.suffix.lower() == ".xlsx"
    sheet = review_sheet(read, recovery, answers_first=is_workbook)

    check_output(output, columns=sheet.columns)
    if report is not None and model is not None:
        findings = _train.with_scores(findings, model, read, seed)
        findings = _train.with_baseline(findings, read, seed, jobs or -1)
    with writing_report(findings, report):
        if output is not None:
            write_table(sheet, output)
    if output is None:
        write_table(sheet)
    note(*rater_lines(findings), *score_lines(findings))
    if recovery.contradicted is not None:
        note(f"Labels that the features contradict: {recovery.contradicted.sum():,}.")
    note(*(f"Wrote {path}." for path in (output, report) if path))
