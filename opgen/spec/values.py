"""The kinds of value that a spec's fields take. Each has a check with its own message, and a JSON Schema."""

import math
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler, PlainValidator, WithJsonSchema
from pydantic_core import CoreSchema, core_schema

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.errors import UsageError
from opgen.hardware.socs import CHIPS, FAMILIES, find_chip
from opgen.spec import limits
from opgen.spec.naming import upper_camel_case
from opgen.spec.problems import closest, unknown

Item = TypeVar("Item")

AttrType = Literal["float", "int", "bool", "str", "ints", "floats", "dtype"]
AttrValue = bool | int | float | str | DType | tuple[int, ...] | tuple[float, ...]
Auto = Literal["auto"]
Dims = tuple[int, ...]

_OP_TYPE = "[A-Z][A-Za-z0-9]*"
_FLOAT32_OVERFLOW = 2.0**128 - 2.0**103  # the least value that rounds to infinity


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
    return f"'{value}'" if isinstance(value, str) else str(value)


def attr_value(kind: AttrType, value: object) -> AttrValue:
    """A value as an attr of this type holds it. Raises ValueError if it cannot."""
    if kind in ("ints", "floats"):
        if not isinstance(value, list | tuple):
            raise expected("a list", value)
        return tuple(map(_int64 if kind == "ints" else _float32, value))
    readers: dict[str, Callable[[object], AttrValue]] = {
        "float": _float32,
        "int": _int64,
        "bool": _flag,
        "str": _text,
        "dtype": _dtype,
    }
    return readers[kind](value)


def _text(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, list):
        raise expected("text", value)
    raise ValueError(f"{expected('text', value)}; put quotes around it")


def _expression(value: object) -> str:
    return str(value) if isinstance(value, int | float) else _text(value)


def _flag(value: object) -> bool:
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
    if math.isfinite(number) and abs(number) >= _FLOAT32_OVERFLOW:
        raise ValueError(f"{value} is too large for a float attr, which CANN stores as float32")
    return number


def _integer(value: object, least: int, most: int, other_choice: str = "") -> int:
    if type(value) is not int or not least <= value <= most:
        raise expected(f"{other_choice}an integer from {least} to {most}", value)
    return value


def _int64(value: object) -> int:
    if type(value) is not int:
        raise expected("an integer", value)
    return _integer(value, *DType.INT64.limits)


def _dtype(value: object) -> DType:
    if not isinstance(value, str):
        raise expected("a dtype", value)
    if value not in DTYPE_NAMES:
        raise UnknownWord("dtype", value, list(DTYPE_NAMES))
    return DTYPE_NAMES[value]


def _dtype_or_variable(value: object) -> DType | str:
    if isinstance(value, list):
        raise ValueError("a tensor has one dtype; list several under 'dtypes' and name that type variable here")
    if not isinstance(value, str):
        raise expected("a dtype or a type variable", value)
    return DTYPE_NAMES.get(value, value)


def _op_type(value: object) -> str:
    if not isinstance(value, str):
        raise expected("a name in UpperCamelCase", value)
    if len(value) > limits.MAX_NAME_LENGTH:
        raise ValueError(f"a name may have at most {limits.MAX_NAME_LENGTH} characters")
    if not re.fullmatch(_OP_TYPE, value):
        camel = upper_camel_case(value.removeprefix("aclnn"))
        hint = f"; did you mean '{camel}'?" if re.fullmatch(_OP_TYPE, camel) else ""
        raise ValueError(f"{expected('an UpperCamelCase name of ASCII letters and digits', value)}{hint}")
    return value


def _soc(value: object) -> str:
    name = _text(value)
    if name.lower() not in FAMILIES and name.lower() not in map(str.lower, CHIPS):
        raise UnknownWord("SoC", name, list(FAMILIES))
    try:
        return find_chip(name).family.name
    except UsageError as error:
        raise ValueError(str(error)) from None


def _shape(value: object) -> tuple[str, ...] | str:
    if isinstance(value, str):
        return value
    if not isinstance(value, list | tuple):
        raise expected("a list of dims, such as [..., H]", value)
    for dim in value:
        if not isinstance(dim, str) and (type(dim) is not int or dim < 0):
            raise expected("each dim to be a size, a name or an expression", dim)
    return tuple(map(str, value))


def _range(value: object) -> tuple[float, float]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise ValueError("expected a range of two numbers, [low, high]")
    low, high = map(_number, value)
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"a range runs from a finite low to a finite high, not from {low} to {high}")
    return low, high


def _tolerance(value: object) -> float:
    number = float(_number(value))
    if not 0 <= number < math.inf:
        raise expected("a finite number that is not negative", value)
    return number


def _dims(value: object) -> Dims:
    if not isinstance(value, list | tuple):
        raise expected("a list of sizes", value)
    if len(value) > limits.MAX_RANK:
        raise ValueError(f"a tensor has at most {limits.MAX_RANK} dims, not {len(value)}")
    return tuple(_integer(size, 0, DType.INT64.limits[1]) for size in value)


def _case_shape(value: object) -> Dims | tuple[Dims, ...] | None:
    if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple):
        return tuple(map(_dims, value))
    return None if value is None else _dims(value)


def _elements(value: object) -> object:
    if isinstance(value, list | tuple):
        return tuple(map(_elements, value))
    return value if isinstance(value, bool) else _number(value)


def _golden(value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r".+\.py:[^\W\d]\w*", value):
        raise expected("file.py:function", value)
    return value


def _one_of(*choices: object) -> PlainValidator:
    def check(value: object) -> object:
        if any(type(value) is type(choice) and value == choice for choice in choices):
            return value
        if isinstance(value, str) and all(isinstance(choice, str) for choice in choices):
            raise UnknownWord("value", value, list(map(str, choices)))
        raise expected(" or ".join(map(describe, choices)), value)

    return PlainValidator(check)


def _auto_or_count(most: int) -> PlainValidator:
    return PlainValidator(lambda value: value if value == "auto" else _integer(value, 1, most, "'auto' or "))


def _version(value: object) -> object:
    if type(value) is not int or value != 1:
        raise ValueError(f"this opgen reads 'spec: 1', not {describe(value)}")
    return value


class _ListOrOne:
    """Lets one text stand for a list of one."""

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(
            lambda value: [value] if isinstance(value, str) else value, handler(source)
        )

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        several = handler(schema)
        return {"anyOf": [several, several["items"]]}


def _enum(*choices: object) -> WithJsonSchema:
    return WithJsonSchema({"enum": list(choices)})


def _counts(least: int, most: int) -> dict[str, object]:
    return {"type": "integer", "minimum": least, "maximum": most}


def _array(items: dict[str, object], **bounds: int) -> dict[str, object]:
    return {"type": "array", "items": items, **bounds}


def _any_of(*schemas: dict[str, object]) -> WithJsonSchema:
    return WithJsonSchema({"anyOf": list(schemas)})


_DIMS = _array({"type": "integer", "minimum": 0}, maxItems=limits.MAX_RANK)
_ATTR_TYPES = ("float", "int", "bool", "str", "ints", "floats", "dtype")
_CORE_SPLITS = ("auto", "big_small", "even")

OneOrMore = Annotated[tuple[Item, ...], _ListOrOne()]
Text = Annotated[str, PlainValidator(_text), WithJsonSchema({"type": "string"})]
Expression = Annotated[str, PlainValidator(_expression), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Flag = Annotated[bool, PlainValidator(_flag), WithJsonSchema({"type": "boolean"})]
Version = Annotated[Literal[1], PlainValidator(_version), _enum(1)]
OpType = Annotated[str, PlainValidator(_op_type), WithJsonSchema({"type": "string", "pattern": f"^{_OP_TYPE}$"})]
Soc = Annotated[str, PlainValidator(_soc), _any_of({"enum": list(FAMILIES)}, {"type": "string"})]
DTypeName = Annotated[DType, PlainValidator(_dtype), _enum(*DTYPE_NAMES)]
DTypeOrVariable = Annotated[
    DType | str, PlainValidator(_dtype_or_variable), _any_of({"enum": list(DTYPE_NAMES)}, {"type": "string"})
]
Shape = Annotated[
    tuple[str, ...] | str,
    PlainValidator(_shape),
    _any_of(_array({"type": ["string", "integer"], "minimum": 0}), {"type": "string"}),
]
AttrTypeName = Annotated[AttrType, _one_of(*_ATTR_TYPES), _enum(*_ATTR_TYPES)]
AnyAttrValue = Annotated[  # checked by `attr_value` once the attr's type is known
    AttrValue,
    PlainValidator(lambda value: value),
    _any_of({"type": ["boolean", "number", "string"]}, _array({"type": "number"})),
]
Position = Annotated[
    int,
    PlainValidator(lambda value: _integer(value, 0, 2 * limits.MAX_DECLARATIONS)),
    WithJsonSchema({"type": "integer", "minimum": 0}),
]
CoreSplit = Annotated[Literal["auto", "big_small", "even"], _one_of(*_CORE_SPLITS), _enum(*_CORE_SPLITS)]
Buffers = Annotated[Literal["auto", 1, 2], _one_of("auto", 1, 2), _enum("auto", 1, 2)]
TileElements = Annotated[
    Auto | int,
    _auto_or_count(limits.MAX_TILE_ELEMENTS),
    _any_of({"const": "auto"}, _counts(1, limits.MAX_TILE_ELEMENTS)),
]
CoreCount = Annotated[
    Auto | int, _auto_or_count(limits.MAX_CORES), _any_of({"const": "auto"}, _counts(1, limits.MAX_CORES))
]
AutoOrFlag = Annotated[Auto | bool, _one_of("auto", True, False), _enum("auto", True, False)]
Promotion = Annotated[bool | Literal["float"], _one_of(True, False, "float"), _enum(True, False, "float")]
WorldSize = Annotated[
    int,
    PlainValidator(lambda value: _integer(value, 2, limits.MAX_WORLD_SIZE)),
    WithJsonSchema(_counts(2, limits.MAX_WORLD_SIZE)),
]
Range = Annotated[
    tuple[float, float], PlainValidator(_range), WithJsonSchema(_array({"type": "number"}, minItems=2, maxItems=2))
]
ToleranceKey = Annotated[str, _one_of("rtol", "atol"), _enum("rtol", "atol")]
Tolerance = Annotated[float, PlainValidator(_tolerance), WithJsonSchema({"type": "number", "minimum": 0})]
CaseShape = Annotated[
    Dims | tuple[Dims, ...] | None, PlainValidator(_case_shape), _any_of(_DIMS, _array(_DIMS), {"type": "null"})
]
Elements = Annotated[Any, PlainValidator(_elements), WithJsonSchema({"type": ["number", "boolean", "array"]})]
Golden = Annotated[str, PlainValidator(_golden), WithJsonSchema({"type": "string", "pattern": r"^.+\.py:\w+$"})]
