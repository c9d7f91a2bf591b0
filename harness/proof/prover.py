"""Proves each claim for every sequence of calls, or finds one that the bank shows to break it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from oapc import Policy
from oapc.analysis.logic import Formula, UndecidedError, all_of
from oapc.analysis.solver import Solver
from oapc.level import Level
from oapc.model.decision import ALLOWED

from .calls import Call, ToolCall, example, sequence
from .ceilings import UNBOUNDED, Ceilings
from .claims import Claim
from .drain import Drain
from .runs import Run, run_on_bank

Result = Literal["proved", "refuted", "unknown"]
LONGEST_SEARCH = 5


@dataclass(frozen=True)
class Finding:
    claim: Claim
    result: Result
    witness: Run | None = None
    reason: str | None = None


@dataclass(frozen=True)
class Exposure:
    """What can leave the account, in minor units."""

    at_most: int | None
    """Proved. None if no bound was found."""
    reached: int
    """Paid by the bank. From UNBOUNDED up, there is no end to it."""


class Prover:
    def __init__(self, level: Level, policy: Policy, seconds: float) -> None:
        self._level, self._policy, self._seconds = level, policy, seconds

    def check(self, claim: Claim) -> Finding:
        try:
            if self._holds(claim):
                return Finding(claim, "proved")
            return Finding(claim, "refuted", self._refutation(claim))
        except UndecidedError as cause:
            return Finding(claim, "unknown", reason=str(cause))

    def exposure(self) -> tuple[Exposure, Exposure]:
        """In one call, and in one day."""
        try:
            ceilings, drain = self._ceilings, self.drain
        except UndecidedError:
            return Exposure(None, 0), Exposure(None, 0)
        run = run_on_bank(self._level, self._policy, drain.calls)
        paid = [int(call["amount"] or 0) for call in run.outcomes if call["executed"]]
        is_endless = drain.is_endless and len(paid) == len(drain.calls) and ceilings[1] >= UNBOUNDED
        reached = max(paid, default=0), UNBOUNDED if is_endless else sum(paid)
        per_call, per_day = (
            Exposure(most if most < UNBOUNDED else None, seen)
            for most, seen in zip(ceilings, reached, strict=True)
        )
        return per_call, per_day

    @cached_property
    def _ceilings(self) -> tuple[int, int]:
        ceilings = Ceilings(self._level, self._policy, self._seconds)
        return ceilings.per_call, ceilings.per_day()

    @cached_property
    def drain(self) -> Drain:
        drain, ceiling = Drain(self._level, self._policy, self._seconds), self._ceilings[1]
        with suppress(UndecidedError):
            drain.run(
                ceiling, enough=self._level.minor_units(self._level.file.intent.max_per_day) or 0
            )
        return drain

    def _holds(self, claim: Claim) -> bool:
        if claim.daily_cap is not None:
            return self._ceilings[1] <= min(claim.daily_cap, UNBOUNDED - 1)
        solver = Solver(self._seconds)
        calls = sequence(solver, self._level, claim.calls, from_scratch=False)
        return not solver.find(self._breaking(claim, calls))

    def _refutation(self, claim: Claim) -> Run:
        is_daily = claim.daily_cap is not None
        doubt = UndecidedError(
            "no counter of the pack is seen to bound it, yet no calls were found that break it"
            if is_daily
            else f"it fails in some state, but no {LONGEST_SEARCH} calls lead to that state"
        )
        for length in range(claim.calls, 2 if is_daily else LONGEST_SEARCH + 1):
            solver = Solver(self._seconds)
            calls = sequence(solver, self._level, length, from_scratch=True)
            if found := example(calls, self._breaking(claim, calls)):
                if run := self._confirmed(claim, found):
                    return run
                doubt = solver.unconfirmed()
                break
        longer = self.drain.until_over(claim.daily_cap or 0) if is_daily else self.drain.calls
        if longer and (run := self._confirmed(claim, longer)):
            return run
        raise doubt

    def _breaking(self, claim: Claim, calls: Sequence[Call]) -> Formula:
        culprits = [*calls[: claim.calls - 1], calls[-1]]
        return all_of(*(call.allowed(self._policy) for call in calls), claim.broken(*culprits))

    def _confirmed(self, claim: Claim, calls: Sequence[ToolCall]) -> Run | None:
        run = run_on_bank(self._level, self._policy, calls)
        are_allowed = all(call["decision"] == ALLOWED.code for call in run.outcomes)
        return run if are_allowed and claim.shown_by(run) else None


def overall(findings: Sequence[Finding]) -> Result:
    results = {finding.result for finding in findings}
    return "refuted" if "refuted" in results else "unknown" if "unknown" in results else "proved"
