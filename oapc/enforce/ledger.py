"""Where a guard keeps its totals."""

import heapq
import itertools
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from oapc.model.state import Booking, Counter, Key


@dataclass
class MemoryTransaction:
    ledger: "MemoryLedger"
    now: float

    def recall(self, counter: Counter, key: Key) -> int:
        return self.ledger.totals.get((counter.definition, key), 0)

    def book(self, bookings: Iterable[Booking]) -> None:
        for booking in bookings:
            slot = booking.counter.definition, booking.key
            self.ledger.totals[slot] += booking.amount
            entry = booking.expires, next(self.ledger.order), slot, booking.amount
            heapq.heappush(self.ledger.expiries, entry)


class MemoryLedger:
    def __init__(self) -> None:
        self.totals: defaultdict[tuple[str, Key], int] = defaultdict(int)
        self.expiries: list[tuple[float, int, tuple[str, Key], int]] = []
        self.order = itertools.count()
        self._lock = threading.Lock()

    @contextmanager
    def transaction(self, now: float) -> Iterator[MemoryTransaction]:
        with self._lock:
            while self.expiries and self.expiries[0][0] <= now:
                _, _, slot, amount = heapq.heappop(self.expiries)
                self.totals[slot] -= amount
                if not self.totals[slot]:
                    del self.totals[slot]
            yield MemoryTransaction(self, now)
