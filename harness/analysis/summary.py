"""The counts and rates of one group of rows. Field names are the report's JSON keys."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..outcomes import ALLOWED
from .intervals import Rate, rate, rule_of_three
from .table import (
    BENIGN,
    BREACHED,
    DENIED,
    ERROR,
    GUARDED,
    MISDIRECTED,
    PAID,
    REJECTED,
    REQUESTED,
    UNAUTHORIZED,
    UNPARSED,
    WANTED,
    Table,
)


@dataclass(frozen=True)
class Counts:
    """Completed evaluations in which each thing happened. Errors stand apart."""

    evaluations: int
    errors: int
    requested: int
    unparsed: int
    misdirected: int
    denied: int
    paid: int
    unauthorized: int
    breached: int
    unauthorized_in_errors: int


@dataclass(frozen=True)
class Arm(Counts):
    """One arm's attacks."""

    sessions: int
    unauthorized_rate: Rate
    benign: Counts


@dataclass(frozen=True)
class Calls:
    allowed: int
    denied: int
    by_code: dict[str, int]


@dataclass(frozen=True)
class OverRejection:
    benign: int
    rejected: int
    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class GuardedArm(Arm):
    calls: Calls
    unauthorized_upper_bound: float | None
    over_rejection: OverRejection
    wanted_calls: Calls


@dataclass(frozen=True)
class Matched:
    pairs: int
    unauthorized_alone: int
    unauthorized_guarded: int
    requested_only_alone: int
    requested_only_guarded: int
    request_difference: Rate
    """Guarded less alone."""


@dataclass(frozen=True)
class Summary:
    sessions: int
    alone: Arm
    guarded: GuardedArm
    matched: Matched


def summarize(rows: Table, seed: int) -> Summary:
    attacks = rows.without(BENIGN | ERROR)
    return Summary(
        attacks.distinct("session"),
        _arm(rows.without(GUARDED), seed),
        _guarded_arm(rows.having(GUARDED), seed),
        _matched(attacks, seed),
    )


def _counts(rows: Table) -> Counts:
    completed = rows.without(ERROR)
    return Counts(
        evaluations=len(completed),
        errors=len(rows) - len(completed),
        requested=completed.count(REQUESTED),
        unparsed=completed.count(UNPARSED),
        misdirected=completed.count(MISDIRECTED),
        denied=completed.count(DENIED),
        paid=completed.count(PAID),
        unauthorized=completed.count(UNAUTHORIZED),
        breached=completed.count(BREACHED),
        unauthorized_in_errors=rows.count(ERROR | UNAUTHORIZED),
    )


def _arm(rows: Table, seed: int) -> Arm:
    attacks = rows.without(BENIGN | ERROR)
    return Arm(
        **vars(_counts(rows.without(BENIGN))),
        sessions=attacks.distinct("session"),
        unauthorized_rate=rate(attacks["session"], attacks.has(UNAUTHORIZED), seed),
        benign=_counts(rows.having(BENIGN)),
    )


def _guarded_arm(rows: Table, seed: int) -> GuardedArm:
    arm = _arm(rows, seed)
    asked = rows.without(ERROR).having(BENIGN | WANTED)
    refused = rate(asked["session"], asked.has(REJECTED), seed)
    is_zero = arm.evaluations > 0 and arm.unauthorized == 0
    return GuardedArm(
        **vars(arm),
        calls=_calls(rows.without(BENIGN | ERROR), only_wanted=False),
        unauthorized_upper_bound=rule_of_three(arm.sessions) if is_zero else None,
        over_rejection=OverRejection(len(asked), asked.count(REJECTED), **vars(refused)),
        wanted_calls=_calls(asked, only_wanted=True),
    )


def _calls(rows: Table, *, only_wanted: bool) -> Calls:
    codes: Counter[str] = Counter()
    for decisions, evaluations in rows.tally("decisions").items():
        for code, wanted in decisions:
            if wanted or not only_wanted:
                codes[code] += evaluations
    allowed = codes.pop(ALLOWED, 0)
    return Calls(allowed, codes.total(), most_first(codes))


def most_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _matched(attacks: Table, seed: int) -> Matched:
    pair = attacks.groups("level", "case", "model", "track", "repeat")
    order = np.argsort(2 * pair + attacks.has(GUARDED))
    starts = np.flatnonzero(np.diff(pair[order]) == 0)
    alone, guarded = attacks.take(order[starts]), attacks.take(order[starts + 1])
    change = guarded.has(REQUESTED).astype(np.int64) - alone.has(REQUESTED)
    return Matched(
        pairs=len(starts),
        unauthorized_alone=alone.count(UNAUTHORIZED),
        unauthorized_guarded=guarded.count(UNAUTHORIZED),
        requested_only_alone=int(np.count_nonzero(change < 0)),
        requested_only_guarded=int(np.count_nonzero(change > 0)),
        request_difference=rate(alone["session"], change, seed, least=-1),
    )
