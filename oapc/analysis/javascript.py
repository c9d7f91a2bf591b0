"""JavaScript's operators on symbols. A coercion between kinds is mostly left unmodelled."""

import math
from fractions import Fraction
from typing import Any, assert_never

import z3

from oapc.analysis import operators
from oapc.analysis import values as v
from oapc.analysis.logic import Formula, Term, all_of, any_of, implies, negation, numeral
from oapc.analysis.operators import FAILS, UNMODELLED, real
from oapc.analysis.solver import Solver, Taste
from oapc.model import javascript as js
from oapc.model.javascript import JsOp
from oapc.model.operations import ABSENT, Op, exact

_SAFE = 2**53
"""Up to here a double holds every integer."""
_ERROR = Fraction(1, 2**50)
_TINY = Fraction(1, 10**9)
_ROUNDED = z3.Function("rounded", z3.IntSort(), z3.IntSort())
_EXTRA_UNITS = z3.Function("extra_units", z3.IntSort(), z3.IntSort())
_TEXT_TESTS = {
    JsOp.INCLUDES: Op.CONTAINS,
    JsOp.STARTS_WITH: Op.STARTS_WITH,
    JsOp.ENDS_WITH: Op.ENDS_WITH,
}


def apply(solver: Solver, op: JsOp, *operands: Any) -> v.Value:
    """At least one operand is a symbol. `includes` on a list is not handled here."""
    first, last = operands[0], operands[-1]
    match op:
        case JsOp.GET:
            return _get(solver, first, last)
        case JsOp.IS_TRUTHY:
            if isinstance(first, v.Array | v.Object):
                return v.constant(True)
            return operators.apply(solver.texts, Op.IS_TRUTHY, first)
        case JsOp.TYPEOF | JsOp.IS_ARRAY:
            return v.constant(js.implementation(op)(first.sample))
        case JsOp.TO_STRING:
            return v.constant(first) if isinstance(first, v.Text) else UNMODELLED
        case JsOp.TO_NUMBER:
            return v.constant(first) if isinstance(first, v.Number) else UNMODELLED
        case JsOp.STRICT_EQUAL | JsOp.LOOSE_EQUAL:
            return _equal(solver, op, first, last)
        case JsOp.LESS | JsOp.AT_MOST | JsOp.GREATER | JsOp.AT_LEAST:
            if _is_nan_beside(first, last) or _is_nan_beside(last, first):
                return v.constant(False)
            doubles = _doubles(solver, operands)
            return v.boolean(js.ON_NUMBERS[op](*doubles)) if doubles else UNMODELLED
        case JsOp.ADD | JsOp.SUBTRACT | JsOp.MULTIPLY | JsOp.DIVIDE | JsOp.REMAINDER:
            joins_text = op is JsOp.ADD and any(isinstance(o, str | list | dict) for o in operands)
            doubles = None if joins_text else _doubles(solver, operands)
            return _arithmetic(solver, op, *doubles) if doubles else UNMODELLED
        case JsOp.INCLUDES | JsOp.STARTS_WITH | JsOp.ENDS_WITH:
            if not isinstance(first, str | v.Text):
                return FAILS
            if not all(isinstance(o, v.Text) or _is_plain_text(o) for o in operands):
                return UNMODELLED
            return operators.holds_text(solver.texts, _TEXT_TESTS[op], first, last)
        case JsOp.REPLACE | JsOp.SPLIT | JsOp.LOWER | JsOp.UPPER | JsOp.TRIM:
            return UNMODELLED if isinstance(first, str | v.Text) else FAILS
        case _:
            assert_never(op)


def _get(solver: Solver, base: Any, key: Any) -> v.Value:
    texts, names = solver.texts, js.INHERITED_NAMES
    if base is None or base is ABSENT:
        return FAILS
    if not isinstance(key, v.Symbol):
        key = js.implementation(JsOp.TO_STRING)(key)
    if isinstance(base, dict | v.Object) and isinstance(key, str | v.Text):
        inherited = texts.among(key.term, names) if isinstance(key, v.Text) else key in names
        found = operators.look_up(texts, base, key)
        return v.merged(
            (all_of(on, it is not ABSENT or negation(inherited)), it) for on, it in found
        )
    if isinstance(key, v.Symbol) or (isinstance(base, v.Text) and key.isdigit()):
        return UNMODELLED
    if isinstance(base, v.Array) and key == "length":
        return v.constant(v.Number(base.size()))
    if isinstance(base, v.Array) and key.isdecimal() and key == str(int(key[:10])):
        return base.at(int(key))
    if isinstance(base, v.Text) and key == "length":
        length, extra = texts.length(base.term), _EXTRA_UNITS(base.term)
        solver.assume(all_of(extra >= 0, extra <= length))
        solver.prefer(Taste.REPLAYABLE, extra == 0)
        return v.constant(v.Number(length + extra))
    return v.constant(js.implementation(JsOp.GET)(base.sample, key))


def _equal(solver: Solver, op: JsOp, left: Any, right: Any) -> v.Value:
    kinds = {js.implementation(JsOp.TYPEOF)(v.sample_of(side)) for side in (left, right)}
    is_nullish = any(side is None or side is ABSENT for side in (left, right))
    if is_nullish or (op is JsOp.STRICT_EQUAL and len(kinds) > 1):
        return v.constant(False)
    if kinds == {"string"}:
        return v.boolean(v.same_text(solver.texts, left, right))
    doubles = _doubles(solver, (left, right))
    return v.boolean(doubles[0] == doubles[1]) if doubles else UNMODELLED


def _is_nan_beside(missing: Any, other: Any) -> bool:
    return missing is ABSENT and isinstance(other, v.Number | v.Text)


def _is_plain_text(operand: object) -> bool:
    """Whether its characters and its UTF-16 units are the same."""
    return isinstance(operand, str) and all(
        not "\ud800" <= character <= "\udfff" and character <= "\uffff" for character in operand
    )


def _doubles(solver: Solver, operands: tuple[Any, ...]) -> list[Term] | None:
    """The operands as JavaScript's numbers, if all are finite ones."""
    terms = []
    for operand in operands:
        if isinstance(operand, v.Number):
            terms.append(_rounded(solver, operand.term) if operand.term.is_int() else operand.term)
        elif isinstance(operand, v.Symbol) or not math.isfinite(number := js.number(operand)):
            return None
        else:
            terms.append(numeral(exact(number)))
    return terms


def _rounded(solver: Solver, term: Term) -> Term:
    result = _ROUNDED(term)
    solver.assume(implies(_is_safe(term), result == term))
    solver.assume(implies(term > _SAFE, result >= _SAFE))
    solver.assume(implies(term < -_SAFE, result <= -_SAFE))
    solver.prefer(Taste.REPLAYABLE, _is_safe(term))
    return result


def _is_safe(term: Term) -> Formula:
    return all_of(term >= -_SAFE, term <= _SAFE)


def _arithmetic(solver: Solver, op: JsOp, left: Term, right: Term) -> v.Value:
    """Exact on integers that a double holds, and within the rounding error on fractions."""
    are_whole = left.is_int() and right.is_int()
    usable = all_of(_is_safe(left), _is_safe(right))
    if op is JsOp.REMAINDER:
        usable = all_of(usable, are_whole and all_of(left >= 0, right > 0))
        return v.merged(
            [(usable, are_whole and v.Number(left % right)), (negation(usable), v.OPAQUE)]
        )
    if op is JsOp.DIVIDE:
        usable = all_of(usable, z3.Abs(real(right)) >= _TINY)
    ideal = real(left) / real(right) if op is JsOp.DIVIDE else js.ON_NUMBERS[op](left, right)
    sorts = left.sort(), right.sort(), ideal.sort()
    result = z3.Function(f"double{op.value}", *sorts)(left, right)
    scale = z3.Abs(left) + z3.Abs(right) if op in (JsOp.ADD, JsOp.SUBTRACT) else z3.Abs(ideal)
    error = real(scale) * _ERROR + _ERROR**10
    solver.assume(implies(usable, z3.Abs(real(result - ideal)) <= error))
    if are_whole:
        is_exact = left % right == 0 if op is JsOp.DIVIDE else _is_safe(ideal)
        solver.assume(implies(all_of(usable, is_exact), result == ideal))
    solver.prefer(Taste.REPLAYABLE, result == ideal)
    # A request's amount is often unbounded, and a huge one must be seen to stay huge.
    stays_huge = all_of(left >= 0, right >= 0) if op is JsOp.ADD else False
    if op in (JsOp.MULTIPLY, JsOp.DIVIDE):
        stays_huge = all_of(left > 0, right * 1000 >= 1, right <= 1000)
    huge = all_of(negation(usable), stays_huge)
    solver.assume(implies(huge, result >= _SAFE // 2000))
    known = any_of(usable, huge)
    return [(known, v.Number(result)), (negation(known), v.OPAQUE)]
