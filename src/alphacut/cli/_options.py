"""Options that several commands share."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from alphacut._errors import InputError
from alphacut.cli._console import note

if TYPE_CHECKING:
    from alphacut.workflows import Result

Seed = Annotated[
    int,
    typer.Option(min=0, max=2**32 - 1, metavar="N", help="Fixes every random draw."),
]
Jobs = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Cores to use.", show_default="all"),
]
Report = Annotated[
    Path | None, typer.Option(metavar="PAGE", help="An HTML report to write.")
]
ClassPrior = Annotated[
    str | None,
    typer.Option(
        metavar="uniform|A=SHARE,...",
        help="How common the classes are, if you know: uniform, or cat=0.7,dog=0.3.",
    ),
]


def parse_prior(text: str | None) -> Any:
    """Return --class-prior as Python takes it."""
    if text is None:
        return None
    if text.strip().casefold() == "uniform":
        return "uniform"
    # A class's name may hold a comma, and a share a decimal one.
    pair = r"(.+?)=\s*(\d*[.,]?\d+)\s*(%?)\s*(?:[,;]|$)"
    pairs = re.findall(pair, text)
    shares = {
        name.strip(): float(share.replace(",", ".")) / (100 if percent else 1)
        for name, share, percent in pairs
    }
    if re.sub(pair, "", text).strip() or not 0 < len(shares) == len(pairs):
        raise InputError(
            f"--class-prior is {text!r}; write uniform, or each class once with its "
            "share, as in cat=0.7,dog=0.3."
        )
    return shares


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[object]) -> None:
    """Refuse, before any work, outputs that would replace an input or each other."""
    from alphacut.io.writers import check_output

    named = [path for path in outputs if path is not None]
    for path in named:
        check_output(path, inputs)
    if len({path.resolve() for path in named}) < len(named):
        raise InputError(f"Two outputs would both be {named[0]}; name another file.")


@contextmanager
def writing_report(found: "Result", report: Path | None) -> Iterator[None]:
    """Write the page, if one is wanted, but keep it only if the block succeeds."""
    from alphacut._atomic import replacing

    if report is None:
        yield
        return
    with replacing(report) as scratch:
        found.to_html(scratch)
        yield
    if found.source.item_columns and found.findings.doubt is not None:
        note("The report holds the doubtful rows' texts or images; share it with care.")
