"""Totals and history in a SQLite file that threads and processes share.

Like a bank statement, each row of `bookings` has an opening and a closing balance, as text because
amounts can pass 64 bits. A total is the last closing less the first opening that has not expired:
two look-ups, however many rows lie between them and whether or not older ones have been pruned.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path

from oapc.enforce.database import Database
from oapc.enforce.ledger import Account, Clock, Entry, Release, Transaction
from oapc.model.decision import ALLOWED
from oapc.model.state import Booking, Counter, Key

_SWEEP_EVERY_DECISIONS = 32
_SWEEP_ROWS = 512
_BALANCES = """
SELECT opening,
       (SELECT closing FROM bookings WHERE counter = ?1 AND key = ?2 ORDER BY expires DESC LIMIT 1)
FROM bookings WHERE counter = ?1 AND key = ?2 AND expires > ?3 ORDER BY expires LIMIT 1
"""
_BOOK = """
INSERT INTO bookings VALUES (?, ?, ?, ?, ?)
ON CONFLICT (counter, key, expires) DO UPDATE SET closing = excluded.closing
"""
_RECORD = "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, 0)"
_to_json = json.JSONEncoder(check_circular=False, separators=(",", ":")).encode

Name = tuple[str, Account, *tuple[str, ...]]
"""A counter or a policy: its kind, its account and its details. Rows refer to it by a short id."""
Slot = tuple[int, str]
"""A counter's id, and a key as JSON."""


class SqliteLedger:
    """It is its own transaction while it holds the database's lock."""

    now: float

    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self._connection: sqlite3.Connection | None = None
        self._ids: dict[Name, int] = {}

    @contextmanager
    def transaction(self, account: Account, clock: Clock) -> Iterator[Transaction]:
        with self.database.transaction() as cursor:
            if cursor.connection is not self._connection:  # A fault may have rolled ids back.
                self._connection, self._ids = cursor.connection, {}
            self._cursor, self._account, self.now = cursor, account, ledger_time(cursor, clock())
            self._read: dict[tuple[str, Key], tuple[Slot, int, int]] = {}
            yield self

    def recall(self, counter: Counter, key: Key) -> int:
        _, opening, closing = self._read[counter.definition, key] = self._balances(counter, key)
        return closing - opening

    def record(self, entry: Entry) -> Release:
        booked = [(self._book(booking), booking) for booking in entry.bookings]
        policy, decision = entry.policy, entry.decision
        # As JSON, because sqlite3 cannot bind half of a surrogate pair. It binds a bool slowly.
        reason = None if decision is ALLOWED else _to_json(astuple(decision)[1:])
        source = self._id(("policy", self._account, policy.pack.id, policy.digest))
        request = _to_json(entry.request)
        row = self.now, source, request, int(entry.is_context), int(decision.allow), reason
        id = self._cursor.execute(_RECORD, row).lastrowid
        assert id is not None
        if id % _SWEEP_EVERY_DECISIONS == 0:
            _sweep(self._cursor, self.now)
        return partial(self._release, id, booked)

    def _release(self, decision: int, booked: list[tuple[Slot, Booking]]) -> None:
        with self.database.transaction() as cursor:
            mark = "UPDATE decisions SET released = 1 WHERE id = ? AND NOT released"
            if cursor.execute(mark, (decision,)).rowcount:
                for slot, booking in booked:
                    _take_back(cursor, slot, booking)

    def _book(self, booking: Booking) -> Slot:
        read = self._read.pop((booking.counter.definition, booking.key), None)
        slot, _, closing = read or self._balances(booking.counter, booking.key)
        row = *slot, booking.expires, str(closing), str(closing + booking.amount)
        self._cursor.execute(_BOOK, row)
        return slot

    def _balances(self, counter: Counter, key: Key) -> tuple[Slot, int, int]:
        text = f"[{','.join(map(_to_json, key))}]"  # Much faster than encoding the tuple.
        slot = self._id(("counter", self._account, counter.definition)), text
        return slot, *balances(self._cursor, slot, self.now)

    def _id(self, name: Name) -> int:
        if name not in self._ids:
            text = (_to_json(name),)
            self._cursor.execute("INSERT OR IGNORE INTO names VALUES (NULL, ?)", text)
            [(self._ids[name],)] = self._cursor.execute("SELECT id FROM names WHERE name = ?", text)
        return self._ids[name]


def ledger_time(cursor: sqlite3.Cursor, now: float) -> float:
    """A clock that steps back must not open a day again."""
    last = cursor.execute("SELECT time FROM decisions ORDER BY id DESC LIMIT 1").fetchone()
    return max(float(last[0]), now) if last else now


def balances(cursor: sqlite3.Cursor, slot: Slot, now: float) -> tuple[int, int]:
    opening, closing = cursor.execute(_BALANCES, (*slot, now)).fetchone() or (0, 0)
    return int(opening), int(closing)


def _take_back(cursor: sqlite3.Cursor, slot: Slot, booking: Booking) -> None:
    since = cursor.execute(
        "SELECT expires, opening, closing FROM bookings"
        " WHERE counter = ? AND key = ? AND expires >= ?",
        (*slot, booking.expires),
    )
    for expires, opening, closing in since.fetchall():
        opening = int(opening) - (booking.amount if expires > booking.expires else 0)
        row = *slot, expires, str(opening), str(int(closing) - booking.amount)
        cursor.execute("REPLACE INTO bookings VALUES (?, ?, ?, ?, ?)", row)


def _sweep(cursor: sqlite3.Cursor, now: float) -> None:
    """Prune the next stretch of rows, so that no one decision pays for a whole day's expiries."""
    start = cursor.execute("SELECT * FROM sweep").fetchone()
    ahead = "FROM bookings WHERE (counter, key, expires) >= (?, ?, ?)"
    end = cursor.execute(
        f"SELECT counter, key, expires {ahead} ORDER BY 1, 2, 3 LIMIT 1 OFFSET {_SWEEP_ROWS}", start
    ).fetchone()
    before_end = "AND (counter, key, expires) < (?, ?, ?)" if end else ""
    cursor.execute(f"DELETE {ahead} AND expires <= ? {before_end}", (*start, now, *(end or ())))
    cursor.execute("UPDATE sweep SET counter = ?, key = ?, expires = ?", end or (0, "", 0))
