"""Proved upper bounds on what can leave the account, in minor units."""

import math

from oapc import Policy, bounds
from oapc.analysis import values as v
from oapc.analysis.bindings import booking
from oapc.analysis.history import key_term, read_key
from oapc.analysis.logic import Formula, Term, all_of, negation
from oapc.analysis.solver import Solver
from oapc.level import Level
from oapc.model.money import EXPONENTS
from oapc.model.state import DAY_SECONDS, Counter

from .calls import sequence

UNBOUNDED: int = 10 ** (bounds.INTEGER_DIGITS - 1)
"""As large as a number in a file can be. No cap lies beyond it."""
_MOST_KEYS = 50


class Ceilings:
    def __init__(self, level: Level, policy: Policy, seconds: float) -> None:
        self._solver = Solver(seconds)
        (self._call,) = sequence(self._solver, level, 1, from_scratch=False)
        self._pays = all_of(self._call.allowed(policy), self._call.executes)
        self._counters = policy.pack.counters
        self._major_unit = 10 ** EXPONENTS[level.file.bank.currency]
        self.per_call = self._largest(self._call.paid, self._pays)

    def per_day(self) -> int:
        return min([UNBOUNDED * bool(self.per_call), *map(self._through, self._counters)])

    def _through(self, counter: Counter) -> int:
        """The bound that one counter gives, by induction over a day's calls.

        Suppose that each payment is at most `rate` times what it adds to the counter. Then all
        paid so far under a key is at most `rate` times its total, and the policy bounds that.
        """
        keys, added = booking(self._call.request.encoder, counter)
        rates = (1, self._major_unit, self.per_call)
        rate = next((r for r in rates if not self._can(self._call.paid > r * added)), None)
        if rate is None or (groups := self._key_groups(keys)) is None:
            return UNBOUNDED
        after = rate * self._call.past.recall(counter, keys) + self._call.paid
        window = counter.window
        windows = math.ceil(DAY_SECONDS / window) if isinstance(window, int) else 1
        return windows * sum(self._largest(after, all_of(self._pays, group)) for group in groups)

    def _key_groups(self, keys: list[Term]) -> list[Formula] | None:
        """The payments by key, if there are few keys."""
        tokens = [key_term(self._solver, v.Text(token.term)) for token in self._call.tokens]
        if any(not self._can(key != token) for key in keys for token in tokens):
            return None
        self._solver.spellers.append(lambda model: read_key(model, keys))
        groups: list[Formula] = []
        while len(groups) <= _MOST_KEYS:
            rest = all_of(self._pays, *map(negation, groups))
            if not (model := self._solver.find(rest)):
                return groups
            pairs = zip(keys, read_key(model, keys), strict=True)
            groups.append(all_of(*(term == key_term(self._solver, part) for term, part in pairs)))
        return None

    def _can(self, goal: Formula) -> bool:
        return self._solver.find(all_of(self._pays, goal)) is not None

    def _largest(self, term: Term, goal: Formula) -> int:
        return self._solver.largest(term, goal, UNBOUNDED)
