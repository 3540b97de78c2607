"""Reads single values of a spec. Each reader returns the value as the model holds it, or raises ValueError."""

import math
import re
from collections.abc import Callable
from typing import Literal

from opgen.dtypes import DTYPE_NAMES, DType, float32_holds
from opgen.errors import UsageError
from opgen.hardware.socs import CHIPS, FAMILIES, find_chip
from opgen.spec import limits
from opgen.spec.naming import upper_camel_case
from opgen.spec.problems import closest, unknown
from opgen.spec.scalars import resolve

AttrType = Literal["float", "int", "bool", "str", "ints", "floats", "dtype"]
AttrValue = bool | int | float | str | DType | tuple[int, ...] | tuple[float, ...]
Auto = Literal["auto"]
Dims = tuple[int, ...]

OP_TYPE_PATTERN = "[A-Z][A-Za-z0-9]*"


class UnknownWord(ValueError):
    """A misspelling. `meant` lets the rest of the spec be checked as if it had been corrected."""

    def __init__(self, kind: str, word: str, known: list[str]) -> None:
        super().__init__(unknown(kind, word, known))
        self.meant = closest(word, known)


def expected(what: str, value: object) -> ValueError:
    return ValueError(f"expected {what}, not {describe(value)}")


def describe(value: object) -> str:
    """A value as its author would speak of it."""
    if value is None:
        return "an empty value"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return "a mapping"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, str):
        return f"'{value}'" if isinstance(resolve(value), str) else f"the quoted text '{value}'"
    return str(value)


def attr_value(kind: AttrType, value: object) -> AttrValue:
    """A value as an attr of this type holds it. Raises ValueError if it cannot."""
    if kind in ("ints", "floats"):
        if not isinstance(value, list | tuple):
            raise expected("a list", value)
        return tuple(map(_int64 if kind == "ints" else _float32, value))
    readers: dict[str, Callable[[object], AttrValue]] = {
        "float": _float32,
        "int": _int64,
        "bool": read_flag,
        "str": read_text,
        "dtype": read_dtype,
    }
    return readers[kind](value)


def read_text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, list):
        raise expected("text", value)
    raise ValueError(f"{expected('text', value)}; put quotes around it")


def read_expression(value: object) -> str:
    return str(value) if isinstance(value, int | float) else read_text(value)


def read_flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise expected("true or false", value)
    return value


def _number(value: object) -> float:
    if isinstance(value, str) and (word := re.fullmatch("([-+]?)(inf|nan)", value.lower())):
        raise ValueError(f"{expected('a number', value)}; YAML spells it {word[1]}.{word[2]}")
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise expected("a number", value)
    return value


def _float32(value: object) -> float:
    number = float(_number(value))
    if not float32_holds(number):
        size = "large" if abs(number) > 1 else "small"
        raise ValueError(f"{value} is too {size} for a float attr, which CANN stores as float32")
    return number


def read_integer(value: object, least: int, most: int, other_choice: str = "") -> int:
    if type(value) is not int or not least <= value <= most:
        raise expected(f"{other_choice}an integer from {least} to {most}", value)
    return value


def _int64(value: object) -> int:
    if type(value) is not int:
        raise expected("an integer", value)
    return read_integer(value, *DType.INT64.limits)


def read_dtype(value: object) -> DType:
    if not isinstance(value, str):
        raise expected("a dtype", value)
    if value not in DTYPE_NAMES:
        raise UnknownWord("dtype", value, list(DTYPE_NAMES))
    return DTYPE_NAMES[value]


def read_dtype_or_variable(value: object) -> DType | str:
    if isinstance(value, list):
        raise ValueError("a tensor has one dtype; list several under 'dtypes' and name that type variable here")
    if not isinstance(value, str):
        raise expected("a dtype or a type variable", value)
    return DTYPE_NAMES.get(value, value)


def read_op_type(value: object) -> str:
    if not isinstance(value, str):
        raise expected("a name in UpperCamelCase", value)
    if len(value) > limits.MAX_NAME_LENGTH:
        raise ValueError(f"a name may have at most {limits.MAX_NAME_LENGTH} characters")
    if not re.fullmatch(OP_TYPE_PATTERN, value):
        camel = upper_camel_case(value.removeprefix("aclnn"))
        hint = f"; did you mean '{camel}'?" if re.fullmatch(OP_TYPE_PATTERN, camel) else ""
        raise ValueError(f"{expected('an UpperCamelCase name of ASCII letters and digits', value)}{hint}")
    return value


def read_soc(value: object) -> str:
    name = read_text(value)
    if name.lower() not in FAMILIES and name.lower() not in map(str.lower, CHIPS):
        raise UnknownWord("SoC", name, list(FAMILIES))
    try:
        return find_chip(name).family.name
    except UsageError as error:
        raise ValueError(str(error)) from None


def read_shape(value: object) -> tuple[str, ...] | str:
    if isinstance(value, str):
        return value
    if not isinstance(value, list | tuple):
        raise expected("a list of dims, such as [..., H]", value)
    for dim in value:
        if not isinstance(dim, str) and (type(dim) is not int or dim < 0):
            raise expected("each dim to be a size, a name or an expression", dim)
    return tuple(map(str, value))


def read_range(value: object) -> tuple[float, float]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("expected a range of two numbers, [low, high]")
    low, high = map(_number, value)
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"a range runs from a finite low to a finite high, not from {low} to {high}")
    return low, high


def read_tolerance(value: object) -> float:
    number = float(_number(value))
    if not 0 <= number < math.inf:
        raise expected("a finite number that is not negative", value)
    return number


def _dims(value: object) -> Dims:
    if not isinstance(value, list | tuple):
        raise expected("a list of sizes", value)
    if len(value) > limits.MAX_RANK:
        raise ValueError(f"a tensor has at most {limits.MAX_RANK} dims, not {len(value)}")
    return tuple(read_integer(size, 0, DType.INT64.limits[1]) for size in value)


def read_case_shape(value: object) -> Dims | tuple[Dims, ...] | None:
    if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple):
        return tuple(map(_dims, value))
    return None if value is None else _dims(value)


def read_elements(value: object) -> object:
    if isinstance(value, list | tuple):
        return tuple(map(read_elements, value))
    return value if isinstance(value, bool) else _number(value)


def read_golden(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r".+\.py:[^\W\d]\w*", value):
        raise expected("file.py:function", value)
    return value


def read_file_name(value: object) -> str:
    if not isinstance(value, str) or not value or not value.isprintable() or value.startswith("/"):
        raise expected("the path of a file from the spec's folder", value)
    return value


def read_version(value: object) -> object:
    if type(value) is not int or value != 1:
        raise ValueError(f"this opgen reads 'spec: 1', not {describe(value)}")
    return value


def read_choice(value: object, choices: tuple[object, ...]) -> object:
    if any(type(value) is type(choice) and value == choice for choice in choices):
        return value
    if isinstance(value, str) and all(isinstance(choice, str) for choice in choices):
        raise UnknownWord("value", value, list(map(str, choices)))
    *others, last = map(describe, choices)
    raise expected(f"{', '.join(others)} or {last}", value)
