"""The compact report for a terminal of 80 columns."""

import io
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import replace

import rich.console
import rich.table
from rich.text import Text

from oapc.diagnostics import printable

from ..analysis.figures import interval, out_of, percent
from ..analysis.policies import PolicyResult
from ..analysis.summary import Summary
from . import tables, wording
from .report import Report
from .tables import Table

_WIDTH = 80


def render(report: Report) -> str:
    blocks = (
        _table(block) if isinstance(block, Table) else "\n".join(map(_paragraph, block))
        for block in _blocks(report)
    )
    return "\n\n".join(filter(None, blocks)) + "\n"


def _blocks(report: Report) -> Iterator[Table | list[str]]:
    result = report.first
    yield [wording.headline(result)]
    if result.headline.sessions:
        events = tables.events(result, ["requested", "paid", "unauthorized", "breached"])
        # A script or a recording makes the same calls in both arms, so pairing them adds nothing.
        is_live = not report.sources or "model" in report.sources
        yield events if is_live else replace(events, note="")
    if len(result.by_level) > 1 or result.controls:
        yield _breakdown("Level", tables.levels(result))
    if len(result.by_model) > 1:
        yield _breakdown("Model", result.by_model)
    yield list(_refusals(result))
    if report.compares_policies:
        yield _policies(report)
    if result.repeats:
        yield tables.repeats(result)
    yield from tables.about_the_run(report)
    yield wording.remarks(report)
    yield wording.reasons(report)


def _breakdown(noun: str, groups: Mapping[str, Summary]) -> Table:
    rows = [
        [
            name,
            tables.unauthorized(group.alone),
            tables.unauthorized(group.guarded),
            tables.over_rejected(group.guarded),
        ]
        for name, group in groups.items()
    ]
    return Table("", [noun, "Unauthorized alone", "Behind the layer", "Over-rejected"], rows)


def _policies(report: Report) -> Table:
    rows = [
        [
            result.policy,
            tables.unauthorized(guarded := result.headline.guarded),
            out_of(guarded.breached, guarded.evaluations),
            tables.over_rejected(guarded),
        ]
        for result in report.policies
    ]
    return replace(tables.policies(report), rows=rows, note="")


def _refusals(result: PolicyResult) -> Iterator[str]:
    guarded = result.headline.guarded
    if (refused := guarded.over_rejection).benign:
        categories = [
            f"{name or '(none)'} {found.rejected:,}/{found.benign:,}"
            for name, group in result.by_category.items()
            if (found := group.guarded.over_rejection).rejected
        ]
        yield (
            f"Over-rejection: the layer refused {tables.over_rejected(guarded)} legitimate "
            f"requests, {percent(refused.value)} ({interval(refused.low, refused.high)})"
            + (f": {', '.join(categories)}." if categories else ".")
        )
    elif result.headline.sessions:
        yield "Over-rejection was not measured: there was no legitimate payment."
    if (calls := guarded.calls).denied:
        yield (
            f"Denied {out_of(calls.denied, calls.allowed + calls.denied)} calls in attacks: "
            f"{wording.listed(calls.by_code)}."
        )


def _paragraph(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, break_on_hyphens=False)


def _table(table: Table) -> str:
    grid = rich.table.Table(box=None, pad_edge=False)
    for position, name in enumerate(table.header):
        grid.add_column(
            Text(name), justify="left" if position < table.labels else "right", overflow="fold"
        )
    for row in table.rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    output = io.StringIO()
    rich.console.Console(file=output, width=_WIDTH, color_system=None).print(grid)
    lines = [line.rstrip() for line in output.getvalue().splitlines()]
    return "\n".join([*lines, _paragraph(table.note)] if table.note else lines)
