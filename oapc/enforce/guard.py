"""A policy and a ledger in front of a tool."""

import time
from collections.abc import Callable
from pathlib import Path

from oapc.enforce.binding import Binding, BindingError
from oapc.enforce.ledger import MemoryLedger
from oapc.engine.policy import Policy
from oapc.model.decision import Decision, invalid_context
from oapc.model.state import History


class Guard:
    """Decides and books in one step. `clock` gives seconds since 1970."""

    def __init__(
        self,
        policy: Policy,
        ledger: str | Path | None = None,
        *,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._policy = policy
        self._ledger = MemoryLedger()
        self._clock = clock

    def authorize(self, context: object) -> Decision:
        with self._ledger.transaction(self._clock()) as history:
            decision = self._decide(context, history)
            if decision.allow:
                assert isinstance(context, dict)
                bookings = (c.booking(context, history.now) for c in self._policy.pack.counters)
                history.book(booking for booking in bookings if booking)
        return decision

    def _decide(self, context: object, history: History) -> Decision:
        return self._policy.decide(context, history)

    def authorize_call(self, binding: Binding, arguments: object) -> Decision:
        try:
            return self.authorize(binding.context(arguments))
        except BindingError as cause:
            return invalid_context(str(cause))
