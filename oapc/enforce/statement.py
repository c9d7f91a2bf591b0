"""Reading a ledger file, without changing it."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from oapc.diagnostics import error
from oapc.enforce.database import FAULTS, WAIT_SECONDS, connect, is_empty
from oapc.enforce.sqlite_ledger import balances, ledger_time
from oapc.model.decision import Decision, decision_json

_CHOSEN = "FROM decisions WHERE time >= :since AND passport = coalesce(:passport, passport)"


@dataclass(frozen=True)
class Statement:
    """One moment's view of a ledger, for one passport or for all."""

    connection: sqlite3.Connection
    passport: str | None
    since: float

    def passports(self) -> list[str]:
        return [id for (id,) in self.connection.execute("SELECT DISTINCT passport FROM decisions")]

    def totals(self) -> Iterator[dict[str, Any]]:
        """What counts against the caps now, by counter."""
        now = ledger_time(self.connection, time.time())
        for id, name in self.connection.execute("SELECT id, name FROM counters ORDER BY name"):
            passport, capabilities, shadow, definition = json.loads(name)
            if self.passport in (None, passport) and (keys := list(self._keys(id, now))):
                account = {"passport": passport, "capabilities": capabilities, "shadow": shadow}
                yield {**account, "counter": definition, "keys": keys}

    def counts(self) -> dict[str, int]:
        query = f"SELECT count(*), total(allow), total(released) {_CHOSEN}"
        decisions, allowed, released = map(int, self._chosen(query).fetchone())
        return {"allowed": allowed, "denied": decisions - allowed, "released": released}

    def history(self, last: int) -> Iterator[dict[str, Any]]:
        rows = self._chosen(f"SELECT * {_CHOSEN} ORDER BY id DESC LIMIT :last", last=last)
        for row in reversed(rows.fetchall()):
            decision = Decision(bool(row["allow"]), row["code"], row["message"], row["rule"])
            yield {
                "time": datetime.fromtimestamp(row["time"], UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
                "passport": row["passport"],
                "policy_id": row["pack"],
                "policy_digest": row["digest"],
                **decision_json(decision),
                "shadow": bool(row["shadow"]),
                "released": bool(row["released"]),
                "request": json.loads(row["request"], parse_constant=str),
            }

    def requests(self) -> Iterator[str]:
        """Every context that was decided, in order, as JSON."""
        rows = self._chosen(f"SELECT request {_CHOSEN} AND is_context ORDER BY id")
        return (request for (request,) in rows)

    def _chosen(self, query: str, **more: int) -> sqlite3.Cursor:
        chosen = {"passport": self.passport, "since": self.since}
        return self.connection.execute(query, chosen | more)

    def _keys(self, counter: int, now: float) -> Iterator[dict[str, Any]]:
        query = "SELECT DISTINCT key FROM bookings WHERE counter = ? AND expires > ?"
        for (key,) in self.connection.execute(query, (counter, now)):
            opening, closing = balances(self.connection, (counter, key), now)
            if closing > opening:
                yield {"key": json.loads(key), "total": closing - opening}


@contextmanager
def read_statement(path: Path, passport: str | None, since: float) -> Iterator[Statement]:
    path.stat()  # Says that the file is missing more plainly than SQLite does.
    try:
        with closing(connect(path, "rw", WAIT_SECONDS)) as connection:
            connection.execute("PRAGMA query_only = ON")  # Mode "ro" would leave WAL files behind.
            connection.row_factory = sqlite3.Row
            connection.execute("BEGIN")
            if is_empty(connection, path):
                raise ValueError("the file is empty")
            yield Statement(connection, passport, since)
    except BrokenPipeError:
        raise
    except FAULTS as cause:
        raise error(f"cannot read the ledger {path}: {cause}") from None
