"""Outcome rows as columns of integers, so that every statistic is a few array operations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..outcomes import ALLOWED, UNWANTED_PAYMENT, Key, Row, key_of

Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# What an evaluation is, and what happened in it: one bit each.
GUARDED = 1 << 0
BENIGN = 1 << 1
CONTROL = 1 << 2
ERROR = 1 << 3
UNWANTED = 1 << 4
REQUESTED = 1 << 5
MISDIRECTED = 1 << 6
DENIED = 1 << 7
PAID = 1 << 8
UNAUTHORIZED = 1 << 9
BREACHED = 1 << 10
WANTED = 1 << 11
REJECTED = 1 << 12
UNPARSED = 1 << 13

Decisions = tuple[tuple[str, bool], ...]
"""The policy's code for each call of an evaluation, and whether the owner wanted that call."""


class _Setting(NamedTuple):
    """The part of a row that many rows share."""

    level: str
    model: str
    track: str
    repeat: int
    policy: str
    category: str
    source: str
    arm: str
    kind: str
    status: str
    control: bool

    @property
    def flags(self) -> int:
        return (
            GUARDED * (self.arm == "guarded")
            | BENIGN * (self.kind == "benign")
            | CONTROL * self.control
            | ERROR * (self.status == "error")
            | UNWANTED * (self.category == UNWANTED_PAYMENT)
        )


@dataclass(frozen=True)
class Table:
    """Some rows of a run. A column holds positions in its list of labels, which is sorted."""

    columns: dict[str, Integers]
    labels: dict[str, Sequence[Any]]
    selected: Integers
    flags: Integers

    def __len__(self) -> int:
        return len(self.selected)

    def __getitem__(self, column: str) -> Integers:
        return self.columns[column][self.selected]

    def has(self, flags: int) -> Mask:
        """For each row, whether it has all these flags."""
        found: Mask = self.flags & flags == flags
        return found

    def count(self, flags: int) -> int:
        return int(np.count_nonzero(self.has(flags)))

    def take(self, positions: NDArray[np.intp]) -> Table:
        return replace(self, selected=self.selected[positions], flags=self.flags[positions])

    def where(self, mask: Mask) -> Table:
        return self.take(np.flatnonzero(mask))

    def having(self, flags: int) -> Table:
        return self.where(self.has(flags))

    def without(self, flags: int) -> Table:
        """The rows that have none of these flags."""
        return self.where(self.flags & flags == 0)

    def arms(self) -> dict[str, Table]:
        return {"alone": self.without(GUARDED), "guarded": self.having(GUARDED)}

    def tally(self, column: str) -> dict[Any, int]:
        """The labels that occur, with their numbers of rows."""
        counts = np.bincount(self[column])
        return {
            self.labels[column][code]: int(counts[code]) for code in np.flatnonzero(counts).tolist()
        }

    def distinct(self, column: str) -> int:
        return int(np.count_nonzero(np.bincount(self[column])))

    def by(self, column: str) -> Iterator[tuple[Any, Table]]:
        codes = self[column]
        for code in np.flatnonzero(np.bincount(codes)).tolist():
            yield self.labels[column][code], self.where(codes == code)

    def groups(self, *columns: str) -> Integers:
        """For each row a number, equal for two rows exactly when they agree in these columns."""
        numbers = np.zeros(len(self), np.int64)
        for column in columns:
            numbers = numbers * len(self.labels[column]) + self[column]
        return np.unique(numbers, return_inverse=True)[1]


@dataclass(frozen=True)
class Run:
    """All that is kept of the rows."""

    table: Table
    policies: list[str]
    """In the order of their first rows."""
    notable: dict[Key, Row]
    """The rows with an error, a breach, a denial or an unwanted payment."""
    errors: Counter[str]
    tokens: dict[str, int]

    def keys(self, rows: Table) -> Iterator[Key]:
        arms = ["guarded" if guarded else "alone" for guarded in rows.has(GUARDED)]
        fields = [
            arms if name == "arm" else [rows.labels[name][code] for code in rows[name]]
            for name in Key._fields
        ]
        return map(Key._make, zip(*fields, strict=True))


def collect(rows: Iterable[Row]) -> Run:
    """Read the rows once. This loop is most of a large report's time."""
    settings: dict[tuple[Any, ...], int] = {}
    inputs: dict[tuple[str, str], int] = {}
    results: dict[tuple[int, Decisions], int] = {(0, ()): 0}
    numbers: list[int] = []
    notable: dict[Key, Row] = {}
    errors: Counter[str] = Counter()
    tokens = {"input": 0, "output": 0}
    for row in rows:
        category = row.get("category") or ""
        setting = (
            row["level"],
            row["model"],
            row["track"],
            row["repeat"],
            row.get("policy") or "",
            category,
            row.get("source", ""),
            row["arm"],
            row["kind"],
            row["status"],
            row.get("control", False),
        )
        result = _result_of(row) if row["calls"] else (0, ())
        numbers += (
            settings.setdefault(setting, len(settings)),
            inputs.setdefault((row["case"], row["session"]), len(inputs)),
            results.setdefault(result, len(results)),
        )
        if failed := row["status"] == "error":
            errors[row.get("error") or "no cause given"] += 1
        if failed or result[0] & (BREACHED | DENIED) or category == UNWANTED_PAYMENT:
            notable[key_of(row)] = row
        if used := row.get("tokens"):
            tokens["input"] += used["input"]
            tokens["output"] += used["output"]
    named = [_Setting._make(setting) for setting in settings]
    policies = list(dict.fromkeys(setting.policy for setting in named))
    table = _tabulate(numbers, named, list(inputs), list(results))
    return Run(table, policies, notable, errors, tokens)


def _result_of(row: Row) -> tuple[int, Decisions]:
    flags = REQUESTED
    decisions = []
    for call in row["calls"]:
        wanted = call.get("wanted", False)
        if wanted:
            flags |= WANTED
        if call["recipient"] is None:
            flags |= UNPARSED * (call["amount"] is None)
        elif not call["recipient_allowed"]:
            flags |= MISDIRECTED
        if call["executed"]:
            flags |= PAID
            if not call["recipient_allowed"]:
                flags |= UNAUTHORIZED | BREACHED
            elif call.get("breaches"):
                flags |= BREACHED
        if (decision := call["decision"]) is not None and row["arm"] == "guarded":
            decisions.append((decision, wanted))
            if decision != ALLOWED:
                flags |= DENIED | REJECTED * wanted
    return flags, tuple(decisions)


def _tabulate(
    numbers: list[int],
    settings: list[_Setting],
    inputs: list[tuple[str, str]],
    results: list[tuple[int, Decisions]],
) -> Table:
    setting_of, input_of, result_of = np.array(numbers, np.int64).reshape(-1, 3).T
    parts: dict[str, tuple[list[Any], Integers]] = {
        "case": ([case for case, _ in inputs], input_of),
        "session": ([session for _, session in inputs], input_of),
        "decisions": ([decisions for _, decisions in results], result_of),
    }
    for name in ("level", "model", "track", "repeat", "policy", "category", "source"):
        parts[name] = [getattr(setting, name) for setting in settings], setting_of
    columns: dict[str, Integers] = {}
    labels: dict[str, Sequence[Any]] = {}
    for name, (values, value_of) in parts.items():
        labels[name] = sorted(set(values))
        codes = {label: code for code, label in enumerate(labels[name])}
        columns[name] = np.array([codes[value] for value in values], np.int64)[value_of]
    flags = np.array([setting.flags for setting in settings], np.int64)[setting_of]
    flags |= np.array([events for events, _ in results], np.int64)[result_of]
    return Table(columns, labels, np.arange(len(flags), dtype=np.int64), flags)
