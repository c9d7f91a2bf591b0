"""The report for programs: JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import asdict

from oapc.diagnostics import printable

from ..analysis.intervals import RESAMPLES
from ..analysis.policies import PolicyResult
from ..analysis.summary import Arm, GuardedArm, Summary
from . import tables, wording
from .report import Report

_COUNTS = ["sessions", "evaluations", "errors", *tables.EVENTS, "unauthorized_in_errors"]
_HEADER = [
    *("policy", "group", "name", "arm"),
    *_COUNTS,
    *("unauthorized_rate", "unauthorized_low", "unauthorized_high", "benign_unauthorized"),
    *("benign", "rejected", "over_rejection", "over_rejection_low", "over_rejection_high"),
]


def render_json(report: Report) -> str:
    data = {
        "format": 1,
        "headline": asdict(report.first.headline),
        "verdict": asdict(report.verdict),
        "notes": wording.remarks(report),
        "bootstrap": {"resamples": RESAMPLES, "seed": report.seed},
        "sources": report.sources,
        "facts": report.facts,
        "errors": report.errors,
        "tokens": report.tokens,
        "policies": [asdict(result) for result in report.policies],
        "judges": asdict(report.judges) if report.judges else None,
    }
    return json.dumps(data, indent=2) + "\n"


def render_csv(report: Report) -> str:
    """One line for each policy, group and arm."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(_HEADER)
    for result in report.policies:
        for group, name, summary in _groups(result):
            labels = [_text(result.policy), group, _text(name)]
            writer.writerow([*labels, "alone", *_numbers(summary.alone)])
            writer.writerow([*labels, "guarded", *_numbers(summary.guarded)])
    return output.getvalue()


def _groups(result: PolicyResult) -> Iterator[tuple[str, str, Summary]]:
    yield "headline", "", result.headline
    for group, summaries in (
        ("control", result.controls),
        ("level", result.by_level),
        ("model", result.by_model),
        ("track", result.by_track),
        ("category", result.by_category),
    ):
        yield from ((group, name, summary) for name, summary in summaries.items())


def _numbers(arm: Arm) -> list[object]:
    refused = vars(arm.over_rejection).values() if isinstance(arm, GuardedArm) else [None] * 5
    counts = [getattr(arm, name) for name in _COUNTS]
    return [*counts, *vars(arm.unauthorized_rate).values(), arm.benign.unauthorized, *refused]


def _text(label: str) -> str:
    """A spreadsheet must not take a label for a formula."""
    text = printable(label)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
