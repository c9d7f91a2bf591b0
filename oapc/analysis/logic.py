"""Formulas for z3. A formula that is already known is a plain bool, and costs nothing."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import z3

Formula = Any
Term = Any


class UndecidedError(Exception):
    """The solver has no answer. `str(error)` says why."""


def all_of(*formulas: Formula) -> Formula:
    return _junction(z3.Z3_mk_and, formulas, decisive=False)


def any_of(*formulas: Formula) -> Formula:
    return _junction(z3.Z3_mk_or, formulas, decisive=True)


def negation(formula: Formula) -> Formula:
    return not formula if isinstance(formula, bool) else _made(z3.Z3_mk_not, formula.ast)


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return any_of(negation(premise), conclusion)


def same(left: Term, right: Term) -> Formula:
    """Equality of two terms of one sort."""
    return _made(z3.Z3_mk_eq, left.ast, right.ast)


def numeral(number: int | Fraction) -> Term:
    return z3.IntVal(number) if isinstance(number, int) else z3.RealVal(number)


def total(amounts: Iterable[tuple[Formula, Term]]) -> Term:
    """The sum of those amounts whose condition holds."""
    return sum((z3.If(holds, amount, 0) for holds, amount in amounts), z3.IntVal(0))


def _junction(make: Any, formulas: tuple[Formula, ...], decisive: bool) -> Formula:
    if any(formula is decisive for formula in formulas):
        return decisive
    parts = [formula for formula in formulas if not isinstance(formula, bool)]
    if len(parts) < 2:
        return parts[0] if parts else not decisive
    return _made(make, len(parts), (z3.Ast * len(parts))(*(part.ast for part in parts)))


def _made(make: Any, *arguments: object) -> Formula:
    # z3.And and its kin spend ten times as long on coercing their operands.
    context = z3.main_ctx()
    return z3.BoolRef(make(context.ref(), *arguments), context)
