"""What a guard needs of the store that keeps its totals, and the store in memory."""

import heapq
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from oapc.engine.policy import Policy
from oapc.model.decision import Decision
from oapc.model.state import Booking, Counter, History, Key

Clock = Callable[[], float]
Release = Callable[[], None]


class LedgerError(Exception):
    """The ledger cannot be used, so nothing may be allowed."""


class Account(NamedTuple):
    """Whose totals these are. Limits are no part of it, so an edited cap keeps the day's total."""

    passport: str
    capabilities: tuple[str, ...]
    shadow: bool


class Entry(NamedTuple):
    policy: Policy
    request: object
    is_context: bool
    """False for a call that never became a context, whose request is only kept to be read."""
    decision: Decision
    bookings: Sequence[Booking]


class Transaction(History, Protocol):
    def record(self, entry: Entry) -> Release:
        """Add the entry's bookings. The result takes them back, once, or raises LedgerError."""


class Ledger(Protocol):
    def transaction(self, account: Account, clock: Clock) -> AbstractContextManager[Transaction]:
        """Exclusive, and kept whole or not at all. Its time is never before an earlier one's.

        Raises LedgerError.
        """


@dataclass(order=True)
class _Held:
    expires: float
    slot: tuple[Account, str, Key] = field(compare=False)
    amount: int = field(compare=False)


class MemoryLedger:
    """Totals for one process. It keeps no history, and is its own transaction while locked."""

    def __init__(self) -> None:
        self.now = float("-inf")
        self._totals: defaultdict[tuple[Account, str, Key], int] = defaultdict(int)
        self._by_expiry: list[_Held] = []
        self._lock = threading.Lock()
        self._process = os.getpid()

    @contextmanager
    def transaction(self, account: Account, clock: Clock) -> Iterator[Transaction]:
        if os.getpid() != self._process:
            raise LedgerError("totals in memory cannot be shared after a fork; use a ledger file")
        with self._lock:
            self._account, self.now = account, max(self.now, clock())
            while self._by_expiry and self._by_expiry[0].expires <= self.now:
                self._take_back(heapq.heappop(self._by_expiry))
            yield self

    def recall(self, counter: Counter, key: Key) -> int:
        return self._totals.get((self._account, counter.definition, key), 0)

    def record(self, entry: Entry) -> Release:
        holdings = [
            _Held(each.expires, (self._account, each.counter.definition, each.key), each.amount)
            for each in entry.bookings
        ]
        for held in holdings:
            self._totals[held.slot] += held.amount
            heapq.heappush(self._by_expiry, held)

        def release() -> None:
            with self._lock:
                for held in holdings:
                    self._take_back(held)

        return release

    def _take_back(self, held: _Held) -> None:
        self._totals[held.slot] -= held.amount
        held.amount = 0
        if not self._totals[held.slot]:
            del self._totals[held.slot]
