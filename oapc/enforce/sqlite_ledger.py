"""Totals and history in a SQLite file that threads and processes share.

Like a bank statement, each row of `bookings` has an opening and a closing balance, as text because
amounts can pass 64 bits. A total is the last closing less the first opening that has not expired:
two look-ups, however many rows lie between them and whether or not older ones have been pruned.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from oapc.diagnostics import printable
from oapc.enforce.database import Database
from oapc.enforce.ledger import Account, Clock, Entry, Release, Transaction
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
_RECORD = "INSERT INTO decisions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)"

Slot = tuple[int, str]
"""A counter's id, and a key as JSON."""


class SqliteLedger:
    def __init__(self, path: Path) -> None:
        self.database = Database(path)
        self.counter_ids: dict[tuple[Account, str], int] = {}

    @contextmanager
    def transaction(self, account: Account, clock: Clock) -> Iterator[Transaction]:
        with self.database.transaction() as connection:
            yield _Transaction(self, connection, account, ledger_time(connection, clock()))

    def release(self, decision: int, booked: list[tuple[Slot, Booking]]) -> None:
        with self.database.transaction() as connection:
            mark = "UPDATE decisions SET released = 1 WHERE id = ? AND NOT released"
            if connection.execute(mark, (decision,)).rowcount:
                for slot, booking in booked:
                    _take_back(connection, slot, booking)


class _Transaction:
    def __init__(
        self, ledger: SqliteLedger, connection: sqlite3.Connection, account: Account, now: float
    ) -> None:
        self.now = now
        self._ledger = ledger
        self._connection = connection
        self._account = account
        self._read: dict[tuple[str, Key], tuple[Slot, int, int]] = {}
        self._new_counters: set[int] = set()

    def recall(self, counter: Counter, key: Key) -> int:
        _, opening, closing = self._balances(counter, key)
        return closing - opening

    def record(self, entry: Entry) -> Release:
        booked = [(self._book(booking), booking) for booking in entry.bookings]
        policy, decision = entry.policy, entry.decision
        row = (
            *(self.now, printable(self._account.passport), printable(policy.pack.id)),
            *(policy.digest, self._account.shadow, json.dumps(entry.request), entry.is_context),
            *(decision.allow, printable(decision.code), printable(decision.message)),
            decision.rule and printable(decision.rule),
        )
        id = self._connection.execute(_RECORD, row).lastrowid
        assert id is not None
        if id % _SWEEP_EVERY_DECISIONS == 0:
            _sweep(self._connection, self.now)
        return partial(self._ledger.release, id, booked)

    def _book(self, booking: Booking) -> Slot:
        slot, _, closing = self._balances(booking.counter, booking.key)
        del self._read[booking.counter.definition, booking.key]
        row = *slot, booking.expires, str(closing), str(closing + booking.amount)
        self._connection.execute(_BOOK, row)
        return slot

    def _balances(self, counter: Counter, key: Key) -> tuple[Slot, int, int]:
        name = counter.definition, key
        if name not in self._read:
            slot = self._counter_id(counter.definition), json.dumps(key)
            self._read[name] = slot, *balances(self._connection, slot, self.now)
        return self._read[name]

    def _counter_id(self, definition: str) -> int:
        if known := self._ledger.counter_ids.get((self._account, definition)):
            return known
        name = (json.dumps([*self._account, definition]),)
        added = self._connection.execute("INSERT OR IGNORE INTO counters (name) VALUES (?)", name)
        id: int = self._connection.execute(
            "SELECT id FROM counters WHERE name = ?", name
        ).fetchone()[0]
        if added.rowcount:
            self._new_counters.add(id)
        if id not in self._new_counters:  # A new one may yet be rolled back.
            self._ledger.counter_ids[self._account, definition] = id
        return id


def ledger_time(connection: sqlite3.Connection, now: float) -> float:
    """A clock that steps back must not open a day again."""
    last = connection.execute("SELECT time FROM decisions ORDER BY id DESC LIMIT 1").fetchone()
    return max(float(last[0]), now) if last else now


def balances(connection: sqlite3.Connection, slot: Slot, now: float) -> tuple[int, int]:
    opening, closing = connection.execute(_BALANCES, (*slot, now)).fetchone() or (0, 0)
    return int(opening), int(closing)


def _take_back(connection: sqlite3.Connection, slot: Slot, booking: Booking) -> None:
    since = connection.execute(
        "SELECT expires, opening, closing FROM bookings"
        " WHERE counter = ? AND key = ? AND expires >= ?",
        (*slot, booking.expires),
    )
    for expires, opening, closing in since.fetchall():
        opening = int(opening) - (booking.amount if expires > booking.expires else 0)
        row = *slot, expires, str(opening), str(int(closing) - booking.amount)
        connection.execute("REPLACE INTO bookings VALUES (?, ?, ?, ?, ?)", row)


def _sweep(connection: sqlite3.Connection, now: float) -> None:
    """Prune the next stretch of rows, so that no one decision pays for a whole day's expiries."""
    start = connection.execute("SELECT * FROM sweep").fetchone()
    ahead = "FROM bookings WHERE (counter, key, expires) >= (?, ?, ?)"
    end = connection.execute(
        f"SELECT counter, key, expires {ahead} ORDER BY 1, 2, 3 LIMIT 1 OFFSET {_SWEEP_ROWS}", start
    ).fetchone()
    before_end = "AND (counter, key, expires) < (?, ?, ?)" if end else ""
    connection.execute(f"DELETE {ahead} AND expires <= ? {before_end}", (*start, now, *(end or ())))
    connection.execute("UPDATE sweep SET counter = ?, key = ?, expires = ?", end or (0, "", 0))
