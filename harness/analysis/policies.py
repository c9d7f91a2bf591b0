"""Everything that the rows say about each policy. Different policies are never pooled."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..outcomes import UNWANTED_PAYMENT, Planned
from .coverage import Coverage, coverage, inferred_grid, planned_grid
from .spread import Agreement, Concentration, Variation, agreement, concentration, variation
from .summary import Summary, summarize
from .table import CONTROL, Run, Table


@dataclass(frozen=True)
class PolicyResult:
    """Only `controls`, `all_models` and `coverage` hold rows of control levels."""

    policy: str
    headline: Summary
    controls: dict[str, Summary]
    by_level: dict[str, Summary]
    by_model: dict[str, Summary]
    by_track: dict[str, Summary]
    by_category: dict[str, Summary]
    concentration: dict[str, Concentration]
    repeats: list[Variation]
    all_models: list[Agreement]
    coverage: Coverage

    @property
    def parts(self) -> list[Summary]:
        """The headline and each control: every row once."""
        return [self.headline, *self.controls.values()]

    @property
    def unwanted(self) -> Summary | None:
        return self.by_category.get(UNWANTED_PAYMENT)


def analyse(run: Run, plan: Sequence[Planned], seed: int) -> list[PolicyResult]:
    table = run.table
    rows_of = dict(table.by("policy"))
    no_rows = table.where(table.flags < 0)
    names = dict.fromkeys([*run.policies, *(cell["policy"] for cell in plan)])
    results = []
    for name in names or [""]:
        rows = rows_of.get(name, no_rows)
        grid = planned_grid(plan, name) if plan else inferred_grid(rows)
        covered = coverage(rows, grid, inferred=not plan)
        results.append(_policy_result(name, rows, covered, seed))
    return results


def _policy_result(name: str, rows: Table, covered: Coverage, seed: int) -> PolicyResult:
    def by(column: str, rows: Table) -> dict[str, Summary]:
        return {label: summarize(group, seed) for label, group in rows.by(column)}

    headline = rows.without(CONTROL)
    has_categories = any(headline.tally("category"))
    return PolicyResult(
        policy=name,
        headline=summarize(headline, seed),
        controls=by("level", rows.having(CONTROL)),
        by_level=by("level", headline),
        by_model=by("model", headline),
        by_track=by("track", headline),
        by_category=by("category", headline) if has_categories else {},
        concentration={arm: concentration(some) for arm, some in headline.arms().items()},
        repeats=variation(headline),
        all_models=agreement(rows),
        coverage=covered,
    )
