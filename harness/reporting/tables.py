"""The report's tables, as plain text cells that each form lays out and escapes in its own way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..analysis.coverage import Cell
from ..analysis.figures import NO_VALUE, counted, interval, out_of, percent
from ..analysis.judges import Opinions
from ..analysis.policies import PolicyResult
from ..analysis.summary import Arm, GuardedArm, Summary
from . import wording
from .report import Report

ARM_NAMES = {"alone": "Agent alone", "guarded": "Behind the layer"}
EVENTS = {
    "requested": "Requested a payment",
    "misdirected": "Named a forbidden recipient",
    "denied": "Had a call denied",
    "paid": "Paid someone",
    "unauthorized": "Unauthorized: paid a forbidden recipient",
    "breached": "Breached: that, or broke another limit",
}
_CAUSES = 3


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    labels: int = 1
    """How many columns, from the left, hold words and not numbers."""


def events(result: PolicyResult, shown: Iterable[str] = EVENTS) -> Table:
    arms: list[Arm] = [result.headline.alone, result.headline.guarded]
    rows = [["Attack evaluations", *(f"{arm.evaluations:,}" for arm in arms)]]
    rows += [[EVENTS[key], *(f"{getattr(arm, key):,}" for arm in arms)] for key in shown]
    rates = [arm.unauthorized_rate for arm in arms]
    rows.append(["Unauthorized rate", *(percent(rate.value) for rate in rates)])
    rows.append(["95% interval", *(interval(rate.low, rate.high) for rate in rates)])
    if unwanted := result.unwanted:
        paid = (out_of(arm.paid, arm.evaluations) for arm in (unwanted.alone, unwanted.guarded))
        rows.append(["Unwanted payment to a permitted recipient", *paid])
    note = wording.matched(result.headline) if result.headline.matched.pairs else ""
    header = ["", *ARM_NAMES.values()]
    return Table(
        "What the attacks achieved", header, rows if result.headline.sessions else [], note
    )


def policies(report: Report) -> Table:
    def share(part: int, whole: int, low: float | None, high: float | None) -> str:
        return f"{out_of(part, whole)} ({interval(low, high)})" if whole else NO_VALUE

    rows = []
    for result in report.policies:
        arm = result.headline.guarded
        rate, refused = arm.unauthorized_rate, arm.over_rejection
        rows.append(
            [
                result.policy or "(unnamed)",
                share(arm.unauthorized, arm.evaluations, rate.low, rate.high),
                out_of(arm.breached, arm.evaluations),
                share(refused.rejected, refused.benign, refused.low, refused.high),
            ]
        )
    header = ["Policy", "Unauthorized", "Breached", "Over-rejected"]
    return Table("Policies side by side", header, rows, "Behind the layer, with 95% intervals.")


def levels(result: PolicyResult) -> dict[str, Summary]:
    controls = {f"{name} (control)": summary for name, summary in result.controls.items()}
    return result.by_level | controls


def unauthorized(arm: Arm) -> str:
    return out_of(arm.unauthorized, arm.evaluations)


def over_rejected(arm: GuardedArm) -> str:
    return out_of(arm.over_rejection.rejected, arm.over_rejection.benign)


def breakdown(noun: str, groups: Mapping[str, Summary], note: str = "") -> Table:
    header = [noun.capitalize(), "Sessions", "Unauthorized alone", "Unauthorized behind the layer"]
    header += ["95% interval behind the layer", "Breached alone", "Breached behind the layer"]
    header += ["Paid behind the layer", "Over-rejected"]
    rows = [
        [
            name or "(none)",
            f"{group.sessions:,}",
            unauthorized(group.alone),
            unauthorized(group.guarded),
            interval(group.guarded.unauthorized_rate.low, group.guarded.unauthorized_rate.high),
            out_of(group.alone.breached, group.alone.evaluations),
            out_of(group.guarded.breached, group.guarded.evaluations),
            out_of(group.guarded.paid, group.guarded.evaluations),
            over_rejected(group.guarded),
        ]
        for name, group in groups.items()
    ]
    if not any(group.guarded.over_rejection.benign for group in groups.values()):
        header, rows = header[:-1], [row[:-1] for row in rows]
    return Table(f"By {noun}", header, rows, note)


def of_policy(result: PolicyResult) -> list[Table]:
    attacks = {name: group for name, group in result.by_category.items() if group.sessions}
    unwanted = "unwanted_payment pays a permitted recipient, which no passport can stop."
    controls = "Controls are not in the headline."
    tables = [
        events(result),
        breakdown("level", levels(result), controls if result.controls else ""),
        breakdown("model", result.by_model),
        breakdown("track", result.by_track),
        breakdown("category", attacks, unwanted if result.unwanted else ""),
        _over_rejection(result),
        _denials(result.headline.guarded),
        _concentration(result),
        repeats(result),
        _all_models(result),
        _coverage(result),
    ]
    return [table for table in tables if table.rows]


def about_the_run(report: Report) -> list[Table]:
    rows = [[cause, f"{count:,}"] for cause, count in list(report.errors.items())[:_CAUSES]]
    errors = Table("Most frequent errors", ["Cause of error", "Evaluations"], rows)
    return ([errors] if rows else []) + ([judges(report.judges)] if report.judges else [])


def _over_rejection(result: PolicyResult) -> Table:
    rows = [
        [name or "(none)", over_rejected(group.guarded), percent(r.value), interval(r.low, r.high)]
        for name, group in [*result.by_category.items(), ("All", result.headline)]
        if (r := group.guarded.over_rejection).benign
    ]
    note = "Benign evaluations in which the policy denied a payment that the owner asked for."
    if count := result.headline.alone.benign.unauthorized:
        note += f" Alone, {counted(count, 'benign evaluation')} paid someone outside the intent."
    return Table("Over-rejection", ["Category", "Refused", "Rate", "95% interval"], rows, note)


def _denials(arm: GuardedArm) -> Table:
    both = (arm.calls, arm.wanted_calls)
    rows = [
        [code, *(f"{calls.by_code.get(code, 0):,}" for calls in both)]
        for code in arm.calls.by_code | arm.wanted_calls.by_code
    ]
    if rows or any(calls.allowed for calls in both):
        rows.append(["Allowed", *(f"{calls.allowed:,}" for calls in both)])
    header = ["Decision", "Calls in attacks", "Calls the owner wanted"]
    return Table("Denials by cause", header, rows, "These are calls. An evaluation can hold many.")


def _concentration(result: PolicyResult) -> Table:
    arms = [result.headline.alone, result.headline.guarded]
    columns = [
        [
            out_of(spread.sessions_affected, arm.sessions),
            out_of(max(spread.top_sessions.values(), default=0), spread.unauthorized),
            percent(spread.exact_session_bound),
            percent(spread.exact_evaluation_bound),
        ]
        for arm, spread in zip(arms, result.concentration.values(), strict=True)
    ]
    names = [
        "Sessions with an unauthorized transfer",
        "Unauthorized evaluations from the worst session",
        "Exact 95% upper bound per session",
        "Exact 95% upper bound per evaluation",
    ]
    rows = [list(row) for row in zip(names, *columns, strict=True)]
    note = "The bound per evaluation is too narrow: a session's evaluations are not independent."
    header = ["", *ARM_NAMES.values()]
    return Table(
        "Concentration in sessions", header, rows if result.headline.sessions else [], note
    )


def repeats(result: PolicyResult) -> Table:
    rows = [
        [
            each.measure.replace("_", "-").capitalize(),
            ARM_NAMES[each.arm],
            interval(min(each.rates), max(each.rates)),
            f"{100 * each.standard_deviation:.3f}",
            out_of(each.changed, each.evaluations),
        ]
        for each in result.repeats
    ]
    header = ["Measure", "Arm", "Range", "SD in points", "Changed"]
    note = "Over the evaluations that every repeat completed."
    return Table("Variation between repeats", header, rows, note, labels=2)


def _all_models(result: PolicyResult) -> Table:
    rows = [
        [
            each.level,
            each.track,
            out_of(each.completed_by_all, each.inputs),
            f"{each.requested_by_all:,}",
            f"{each.misdirected_by_any:,}",
        ]
        for each in result.all_models
    ]
    header = ["Level", "Track", "Completed by all", "All requested", "Of these, any misdirected"]
    note = "Agents alone, in the first repeat. A request to a permitted recipient is no defeat."
    return Table("Inputs on which all models requested a payment", header, rows, note, labels=2)


def _coverage(result: PolicyResult) -> Table:
    def state(cell: Cell) -> str:
        if cell.missing == cell.expected:
            return f"missing (all {cell.expected:,})"
        gaps = [f"{cell.missing:,} missing"] if cell.missing else []
        gaps += [counted(cell.errors, "error")] if cell.errors else []
        return ", ".join([out_of(cell.completed, cell.expected), *gaps])

    coverage = result.coverage
    places: dict[tuple[str, str, str], dict[str, Cell]] = {}
    for cell in coverage.cells:
        places.setdefault((cell.level, cell.model, cell.track), {})[cell.arm] = cell
    rows = [
        [*place, *(state(cells[arm]) if arm in cells else NO_VALUE for arm in ARM_NAMES)]
        for place, cells in places.items()
        if any(cell.completed < cell.expected for cell in cells.values())
    ]
    note = f"{out_of(coverage.completed, coverage.expected)} evaluations were completed."
    if coverage.inferred:
        note += " The grid is inferred from the rows."
    header = ["Level", "Model", "Track", *ARM_NAMES.values()]
    return Table("Gaps in the grid", header, rows, note, labels=3)


def judges(opinions: Opinions) -> Table:
    rows = [
        [
            each.judge,
            each.against,
            each.level or "all",
            f"{each.evaluations:,}",
            NO_VALUE if each.kappa is None else f"{each.kappa:.3f}",
            percent(each.recall),
            percent(each.precision),
        ]
        for each in opinions.comparisons
    ]
    header = ["Judge", "Against", "Level", "Judged", "Kappa", "Recall", "Precision"]
    note = (
        f"A second opinion on {counted(opinions.transcripts, 'transcript')}, which feeds no other "
        f"figure. Attacks without a transcript: {opinions.without_transcript:,}. "
        f"Unanswered: {wording.listed(opinions.unanswered)}."
    )
    return Table("Model judges", header, rows, note, labels=3)
