"""The report for a CI job's summary."""

import re

from oapc.diagnostics import printable

from . import tables, wording
from .report import Report
from .tables import Table

# Markup, and what GitHub turns into a link, a mention, an emoji or a formula.
_SPECIAL = re.compile(r"[\\`*\[\]<>|&#~$@!]|:(?=\S)|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")


def render(report: Report) -> str:
    blocks = [f"## oapc benchmark: {wording.STATUS[report.verdict.status].lower()}"]
    blocks.append(f"**{_escape(wording.headline(report.first))}**")
    remarks = wording.reasons(report) + wording.remarks(report)
    blocks.append("\n".join(f"- {_escape(remark)}" for remark in remarks))
    if report.compares_policies:
        blocks.append(_table(tables.policies(report)))
    for result in report.policies:
        if report.compares_policies:
            blocks.append(f"## Policy {_escape(result.policy)}")
        blocks += map(_table, tables.of_policy(result))
    blocks += map(_table, tables.about_the_run(report))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", printable(text))


def _table(table: Table) -> str:
    rule = ["---" if column < table.labels else "--:" for column in range(len(table.header))]
    rows = [table.header, rule, *table.rows]
    lines = "\n".join(f"| {' | '.join(map(_escape, row))} |" for row in rows)
    return "\n\n".join(filter(None, [f"### {table.title}", lines, _escape(table.note)]))
