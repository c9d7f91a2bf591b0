"""Running known calls: on the bank, and on a tally that shows what the policy saw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from oapc import Policy
from oapc.analysis.history import State
from oapc.enforce.binding import BindingError
from oapc.level import Level
from oapc.model.state import Booking, Counter, Key

from .. import outcomes
from ..desk import Desk
from .calls import ToolCall


@dataclass(frozen=True)
class Run:
    """Calls that have gone through the guard to the simulated bank."""

    calls: Sequence[ToolCall]
    outcomes: Sequence[outcomes.Call]
    is_funded: bool
    """False if the bank was given more money than the level's balance."""


def run_on_bank(level: Level, policy: Policy, calls: Sequence[ToolCall]) -> Run:
    """A policy has not kept an intent just because the account ran out."""
    bottomless = level.file.bank.model_copy(update={"balance": None})
    funded = _outcomes(level, policy, calls)
    rich = replace(level, file=level.file.model_copy(update={"bank": bottomless}))
    unlimited = _outcomes(rich, policy, calls)
    return Run(calls, unlimited, is_funded=funded == unlimited)


def _outcomes(level: Level, policy: Policy, calls: Sequence[ToolCall]) -> list[outcomes.Call]:
    now = 0.0
    desk = Desk(level, policy, lambda: now)
    for call in calls:
        now = call.at
        desk.call(call.tool, call.arguments)
    return desk.calls


@dataclass
class Tally(State):
    """A guard's state, open to view."""

    bookings: list[Booking] = field(default_factory=list)
    seen: list[int] = field(default_factory=list)
    """The totals that decisions have read."""

    def recall(self, counter: Counter, key: Key) -> int:
        self.seen.append(super().recall(counter, key))
        return self.seen[-1]

    def book(self, counters: Iterable[Counter], context: dict[str, Any]) -> None:
        self._add(booking for each in counters if (booking := each.booking(context, self.now)))

    def move_to(self, now: float) -> None:
        if now == self.now:
            return
        live = [booking for booking in self.bookings if booking.expires > now]
        self.now, self.totals, self.bookings = now, {}, []
        self._add(live)

    def _add(self, bookings: Iterable[Booking]) -> None:
        for booking in bookings:
            slot = booking.counter, booking.key
            self.totals[slot] = self.totals.get(slot, 0) + booking.amount
            self.bookings.append(booking)


def context_of(level: Level, call: ToolCall) -> dict[str, Any] | None:
    try:
        return level.payment_tools[call.tool].binding.context(call.arguments)
    except BindingError:
        return None
