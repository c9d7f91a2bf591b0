"""The operators of OAP's JavaScript dialect, with ECMAScript's results on JSON values."""

import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal
from enum import Enum
from typing import Any, assert_never

from oapc import bounds
from oapc.model.operations import ABSENT, fail
from oapc.model.patterns import WHITESPACE


class JsOp(Enum):
    GET = "."
    IS_TRUTHY = "Boolean"
    TO_STRING = "String"
    TO_NUMBER = "Number"
    TYPEOF = "typeof"
    IS_ARRAY = "Array.isArray"
    STRICT_EQUAL = "==="
    LOOSE_EQUAL = "=="
    LESS = "<"
    AT_MOST = "<="
    GREATER = ">"
    AT_LEAST = ">="
    ADD = "+"
    SUBTRACT = "-"
    MULTIPLY = "*"
    DIVIDE = "/"
    REMAINDER = "%"
    INCLUDES = "includes"
    STARTS_WITH = "startsWith"
    ENDS_WITH = "endsWith"
    REPLACE = "replace"
    SPLIT = "split"
    LOWER = "toLowerCase"
    UPPER = "toUpperCase"
    TRIM = "trim"


# In JavaScript every object has these, and `allowed[name]` would be true for them. Here they fail.
INHERITED_NAMES = frozenset(
    """constructor hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf
    __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ __lookupSetter__""".split()  # noqa: SIM905
)
ON_NUMBERS: dict[JsOp, Callable[[Any, Any], Any]] = {
    JsOp.LESS: operator.lt,
    JsOp.AT_MOST: operator.le,
    JsOp.GREATER: operator.gt,
    JsOp.AT_LEAST: operator.ge,
    JsOp.ADD: operator.add,
    JsOp.SUBTRACT: operator.sub,
    JsOp.MULTIPLY: operator.mul,
}

_DECIMAL = re.compile(r"[-+]?(Infinity|([0-9]++\.?[0-9]*+|\.[0-9]++)([eE][-+]?[0-9]++)?)")
_RADIX = re.compile(r"0([xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


def implementation(op: JsOp) -> Callable[..., Any]:
    match op:
        case JsOp.GET:
            return _get
        case JsOp.IS_TRUTHY:
            return _is_truthy
        case JsOp.TO_STRING:
            return _string
        case JsOp.TO_NUMBER:
            return number
        case JsOp.TYPEOF:
            return _typeof
        case JsOp.IS_ARRAY:
            return lambda value: isinstance(value, list)
        case JsOp.STRICT_EQUAL:
            return _strictly_equal
        case JsOp.LOOSE_EQUAL:
            return _loosely_equal
        case JsOp.LESS | JsOp.AT_MOST | JsOp.GREATER | JsOp.AT_LEAST:
            return lambda left, right: ON_NUMBERS[op](*_comparable(left, right))
        case JsOp.ADD:
            return _add
        case JsOp.SUBTRACT | JsOp.MULTIPLY:
            return lambda left, right: ON_NUMBERS[op](number(left), number(right))
        case JsOp.DIVIDE:
            return lambda left, right: _divide(number(left), number(right))
        case JsOp.REMAINDER:
            return lambda left, right: _remainder(number(left), number(right))
        case JsOp.INCLUDES:
            return _includes
        case JsOp.STARTS_WITH:
            return lambda whole, part: _units(_receiver(whole, op)).startswith(_units(part))
        case JsOp.ENDS_WITH:
            return lambda whole, part: _units(_receiver(whole, op)).endswith(_units(part))
        case JsOp.REPLACE:
            return _replace
        case JsOp.SPLIT:
            return _split
        case JsOp.LOWER:
            return lambda value: _receiver(value, op).lower()
        case JsOp.UPPER:
            return lambda value: _receiver(value, op).upper()
        case JsOp.TRIM:
            return lambda value: _receiver(value, op).strip(WHITESPACE)
        case _:
            assert_never(op)


def _typeof(value: object) -> str:
    if value is ABSENT:
        return "undefined"
    if value is None or isinstance(value, list | dict):
        return "object"
    names = {bool: "boolean", int: "number", float: "number", str: "string"}
    return names.get(type(value)) or fail("found a value that is not JSON")


def _is_nullish(value: object) -> bool:
    return value is None or value is ABSENT


def _is_truthy(value: Any) -> bool:
    if _typeof(value) in ("object", "undefined"):
        return not _is_nullish(value)
    return bool(value) and value == value


def _primitive(value: Any) -> Any:
    if isinstance(value, list):
        return ",".join("" if _is_nullish(item) else _string(item) for item in value)
    if isinstance(value, dict):
        return fail("an object has no string form") if "toString" in value else "[object Object]"
    return value


def _string(value: Any) -> str:
    value = _primitive(value)
    if _typeof(value) == "number":
        return _number_text(number(value))
    if isinstance(value, str):
        return value
    return "undefined" if value is ABSENT else "null" if value is None else str(value).lower()


def _number_text(value: float) -> str:
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    shortest = Decimal(repr(value + 0.0)).normalize()
    return format(shortest, "f" if -7 < shortest.adjusted() < 21 else "e")


def number(value: Any) -> float:
    value = _primitive(value)
    if _typeof(value) == "string":
        trimmed = value.strip(WHITESPACE) or "0"
        if not _RADIX.fullmatch(trimmed):
            return float(trimmed) if _DECIMAL.fullmatch(trimmed) else math.nan
        value = int(trimmed, 0)
    try:
        return math.nan if value is ABSENT else float(value or 0) if value != 0 else value * 1.0
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _units(value: object) -> str:
    """A value's string with one character for each UTF-16 code unit."""

    def surrogates(character: re.Match[str]) -> str:
        high, low = divmod(ord(character.group()) - 0x10000, 0x400)
        return chr(0xD800 + high) + chr(0xDC00 + low)

    return _ASTRAL.sub(surrogates, _string(value))


def _from_units(units: str) -> str:
    return units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "surrogatepass")


def _receiver(value: object, op: JsOp) -> str:
    return value if type(value) is str else fail(f"`{op.value}` was called on no string")


def _get(base: Any, key: Any) -> Any:
    name = _string(key)
    if _is_nullish(base):
        fail(f"cannot read `{name[:40]}` of {_string(base)}")
    if isinstance(base, dict) and name in base:
        return base[name]
    if name in INHERITED_NAMES:
        fail(f"`{name}` is not data")
    if not isinstance(base, list | str):
        return ABSENT
    sequence = base if isinstance(base, list) else _units(base)
    if name == "length":
        return len(sequence)
    return sequence[int(name)] if _INDEX.fullmatch(name) and int(name) < len(sequence) else ABSENT


def _strictly_equal(left: Any, right: Any) -> bool:
    kind = _typeof(left)
    if kind != _typeof(right):
        return False
    if kind == "number":
        return number(left) == number(right)
    return bool(left == right) if kind == "string" else left is right


def _loosely_equal(left: Any, right: Any) -> bool:
    if _is_nullish(left) or _is_nullish(right):
        return _is_nullish(left) and _is_nullish(right)
    if _typeof(left) == _typeof(right):
        return _strictly_equal(left, right)
    return bool(operator.eq(*_comparable(left, right)))


def _comparable(left: Any, right: Any) -> tuple[str, str] | tuple[float, float]:
    left, right = _primitive(left), _primitive(right)
    if isinstance(left, str) and isinstance(right, str):
        return _units(left), _units(right)
    return number(left), number(right)


def _add(left: Any, right: Any) -> str | float:
    left, right = _primitive(left), _primitive(right)
    if isinstance(left, str) or isinstance(right, str):
        return _from_units(_string(left) + _string(right))
    return number(left) + number(right)


def _divide(left: float, right: float) -> float:
    return left / right if right else left * math.copysign(math.inf, right)


def _remainder(left: float, right: float) -> float:
    return math.fmod(left, right) if right and not math.isinf(left) else math.nan


def _includes(whole: Any, part: Any) -> bool:
    if not isinstance(whole, list):
        return _units(part) in _units(_receiver(whole, JsOp.INCLUDES))
    if type(part) is str:
        return part in whole
    return any(_strictly_equal(item, part) or (item != item and part != part) for item in whole)


def _replace(whole: Any, old: Any, new: Any) -> str:
    units, found = _units(_receiver(whole, JsOp.REPLACE)), _units(old)
    start = units.find(found)
    if start < 0:
        return _from_units(units)
    before, after = units[:start], units[start + len(found) :]
    if len(units) * _string(new).count("$") > bounds.FILE_BYTES:
        fail("`replace` would make too long a string")
    inserts = {"$$": "$", "$&": found, "$`": before, "$'": after}
    inserted = re.sub(r"\$[$&`']", lambda mark: inserts[mark.group()], _units(new))
    return _from_units(before + inserted + after)


def _split(whole: Any, separator: Any) -> list[str]:
    units = _units(_receiver(whole, JsOp.SPLIT))
    if separator is ABSENT:
        return [whole]
    parts = units.split(_units(separator)) if _units(separator) else list(units)
    return [_from_units(part) for part in parts]
