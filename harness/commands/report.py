"""`oapc report`."""

from pathlib import Path
from typing import Annotated

import typer

from ..outcomes import read_rows, read_transcripts
from .results import ReportOptions, option_groups, present


@option_groups
def command(
    outcomes: Annotated[
        Path,
        typer.Argument(metavar="OUTCOMES", help="An outcomes.jsonl, or the folder of a run."),
    ],
    options: ReportOptions,
) -> None:
    """Report on stored outcome rows.

    Transcripts, for --html and --judge, are read from transcripts.jsonl beside the rows.

    \b
    Examples:
      oapc report runs/today
      oapc report runs/today --html report.html
      oapc report outcomes.jsonl --format markdown --max-over-rejection 10%
    """
    folder = outcomes if outcomes.is_dir() else outcomes.parent
    raise typer.Exit(present(read_rows(outcomes), options, transcripts=read_transcripts(folder)))
