"""One question's solver: it finds small examples, and largest values.

Everything assumed here holds of every real request, and what cannot be stated exactly is left
free. So "no example" is a proof, while an example is only a candidate until it is replayed.
"""

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from enum import IntEnum, auto
from fractions import Fraction

import z3

from oapc.analysis.logic import Formula, Term, UndecidedError, all_of, implies
from oapc.analysis.texts import ImpossibleStringError, Spelling, Texts

DEFAULT_SECONDS = 30.0


class Taste(IntEnum):
    """What makes an example good, with the most important first."""

    REPLAYABLE = auto()
    NO_HISTORY = auto()
    FEW_FIELDS = auto()
    PLAIN_KIND = auto()
    PLAIN_VALUE = auto()


@dataclass(frozen=True, eq=False)
class _Wish:
    taste: Taste
    formula: Formula
    fallback: Term | None
    """If the wish cannot be had, this number is made as small as it can be."""


class Model:
    def __init__(self, model: z3.ModelRef, texts: Texts) -> None:
        self._model = model
        self.spelling = Spelling(texts, self.term)

    def term(self, term: Term) -> Term:
        return self._model.eval(term, model_completion=True)

    def holds(self, formula: Formula) -> bool:
        return formula if isinstance(formula, bool) else z3.is_true(self.term(formula))

    def integer(self, term: Term) -> int:
        return int(self.term(term).as_long())

    def number(self, term: Term) -> int | float:
        value = self.term(term)
        exact = Fraction((value.approx() if z3.is_algebraic_value(value) else value).as_string())
        return int(exact) if exact.denominator == 1 else float(exact)


class Solver:
    def __init__(self, seconds: float) -> None:
        self.texts = Texts(self.assume)
        self.before_solving: list[Callable[[], None]] = []
        self.spellers: list[Callable[[Model], object]] = []
        """Each asks a model for the strings that matter."""
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._z3 = z3.SimpleSolver()
        self._z3.set(timeout=max(1, min(int(seconds * 1000), 2**31)))
        self._wishes: list[_Wish] = []
        self._switches: dict[int, tuple[Formula, Formula]] = {}
        self._free: dict[Hashable, Formula] = {}
        self._inexact: dict[str, None] = {}

    def assume(self, formula: Formula) -> None:
        if formula is not True:
            self._z3.add(formula)

    def prefer(self, taste: Taste, formula: Formula, or_least: Term | None = None) -> None:
        if not isinstance(formula, bool):
            self._wishes.append(_Wish(taste, formula, or_least))

    def free(self, key: Hashable, subject: str) -> Formula:
        """A truth that is not modelled. It is the same truth wherever the key is the same."""
        self.doubt(subject)
        return self._free.setdefault(key, z3.FreshBool())

    def doubt(self, subject: str) -> None:
        self._inexact[subject] = None

    def unconfirmed(self) -> UndecidedError:
        """Why an example did not survive its replay."""
        subjects = ", ".join(list(self._inexact)[:3])
        cause = f": it cannot reason exactly about {subjects}" if subjects else ""
        return UndecidedError(f"the solver's example does not hold when it is run{cause}")

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise UndecidedError(f"the solver ran out of time after {self._seconds:g} seconds")

    def find(self, goal: Formula) -> Model | None:
        """Any model of the goal whose strings exist."""
        while (model := self._solve(goal)) and not self._can_spell(model):
            pass
        return model

    def find_small(self, goal: Formula) -> Model | None:
        found = self._solve(goal)
        while found:
            if self._can_spell(model := self._smallest(goal)):
                return model
            found = self.find(goal)
        return None

    def largest(self, term: Term, goal: Formula, ceiling: int) -> int:
        """The most, from 0 to `ceiling`, that an integer is in any model of the goal."""
        while model := self.find(goal):
            best = self._extreme(term, [goal], model.integer(term), ceiling)
            if self.find(all_of(goal, term >= best)):
                return max(best, 0)
        return 0

    def _can_spell(self, model: Model) -> bool:
        try:
            for spell in self.spellers:
                spell(model)
        except ImpossibleStringError:
            return False
        return True

    def _smallest(self, goal: Formula) -> Model:
        goals = [goal]
        for taste in Taste:
            wishes = [wish for wish in self._wishes if wish.taste == taste]
            model = self._grant(goals, [wish.formula for wish in wishes])
            for term in (wish.fallback for wish in wishes if wish.fallback is not None):
                if (value := model.integer(term)) > 1:
                    goals.append(term == -self._extreme(-term, [*goals, term > 0], -value, -1))
                    model = self._solve(*goals) or model
        return model

    def _grant(self, goals: list[Formula], wishes: list[Formula]) -> Model:
        """Add to the goals as many of the wishes as go together."""
        granted = {self._switch(wish).get_id(): wish for wish in wishes}
        doubtful = []
        while not (found := self._solve(*goals, *granted.values())):
            core = [id for switch in self._z3.unsat_core() if (id := switch.get_id()) in granted]
            dropped = granted.pop(core[-1])
            doubtful += [dropped] if len(core) > 1 else []
        goals += granted.values()
        for wish in doubtful:
            if better := self._solve(*goals, wish):
                goals.append(wish)
                found = better
        return found

    def _extreme(self, term: Term, goals: list[Formula], reached: int, ceiling: int) -> int:
        """Gallops up from a value that is known to be reached, and then bisects."""
        if self._solve(*goals, term >= ceiling):
            return ceiling
        stride = 1
        while reached < ceiling:
            target = min(reached + stride, (reached + ceiling + 1) // 2)
            if model := self._solve(*goals, term >= target):
                reached, stride = model.integer(term), min(stride * stride + 1, ceiling - reached)
            else:
                ceiling = target - 1
        return reached

    def _switch(self, formula: Formula) -> Formula:
        """A variable that turns a formula on, so that z3 takes the formula in only once."""
        if id(formula) not in self._switches:
            self._switches[id(formula)] = z3.FreshBool(), formula
            self.assume(implies(*self._switches[id(formula)]))
        return self._switches[id(formula)][0]

    def _solve(self, *goals: Formula) -> Model | None:
        for prepare in self.before_solving:
            prepare()
        self.check_time()
        # Solver.check would spend longer on coercing its arguments than z3 does on solving.
        switches = (z3.Ast * len(goals))(*(self._switch(goal).ast for goal in goals))
        context = self._z3.ctx.ref()
        result = z3.Z3_solver_check_assumptions(context, self._z3.solver, len(goals), switches)
        if result == z3.Z3_L_UNDEF:
            self.check_time()
            raise UndecidedError(f"the solver gave up ({self._z3.reason_unknown()})")
        return Model(self._z3.model(), self.texts) if result == z3.Z3_L_TRUE else None
