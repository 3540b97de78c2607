"""The kinds of value that a spec's fields take: for each, its Python type, its reader and its JSON Schema."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import GetCoreSchemaHandler, GetJsonSchemaHandler
from pydantic_core import CoreSchema, core_schema

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.hardware.socs import FAMILIES
from opgen.spec import limits, values
from opgen.spec.values import AttrType, AttrValue, Auto, Dims

Item = TypeVar("Item")
Schema = dict[str, Any]


@dataclass(frozen=True, eq=False)
class _Kind:
    """Takes the place of pydantic's own check, which would convert too freely and report each member of a union."""

    read: Callable[[object], object]
    schema: Schema

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_plain_validator_function(self.read)

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Schema:
        return dict(self.schema)


class _ListOrOne:
    """Lets one text stand for a list of one."""

    def __get_pydantic_core_schema__(self, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(
            lambda value: [value] if isinstance(value, str) else value, handler(source)
        )

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Schema:
        several = handler(schema)
        return _any_of(several, several["items"])


def _any_of(*schemas: Schema) -> Schema:
    return {"anyOf": list(schemas)}


def _array(items: Schema, **bounds: int) -> Schema:
    return {"type": "array", "items": items, **bounds}


def _one_of(*choices: object) -> _Kind:
    return _Kind(lambda value: values.read_choice(value, choices), {"enum": list(choices)})


def _between(least: int, most: int) -> _Kind:
    schema = {"type": "integer", "minimum": least, "maximum": most}
    return _Kind(lambda value: values.read_integer(value, least, most), schema)


def _auto_or_up_to(most: int) -> _Kind:
    return _Kind(
        lambda value: value if value == "auto" else values.read_integer(value, 1, most, "'auto' or "),
        _any_of({"const": "auto"}, _between(1, most).schema),
    )


_STRING = {"type": "string"}
_NUMBER = {"type": "number"}
_DTYPE = {"enum": list(DTYPE_NAMES)}
_DIMS = _array({"type": "integer", "minimum": 0}, maxItems=limits.MAX_RANK)

OneOrMore = Annotated[tuple[Item, ...], _ListOrOne()]
Text = Annotated[str, _Kind(values.read_text, _STRING)]
Expression = Annotated[str, _Kind(values.read_expression, {"type": ["string", "number", "boolean"]})]
Flag = Annotated[bool, _Kind(values.read_flag, {"type": "boolean"})]

Version = Annotated[Literal[1], _Kind(values.read_version, {"const": 1})]
OpType = Annotated[str, _Kind(values.read_op_type, _STRING | {"pattern": f"^{values.OP_TYPE_PATTERN}$"})]
Soc = Annotated[str, _Kind(values.read_soc, _any_of({"enum": list(FAMILIES)}, _STRING))]
WorldSize = Annotated[int, _between(2, limits.MAX_WORLD_SIZE)]

DTypeName = Annotated[DType, _Kind(values.read_dtype, _DTYPE)]
DTypeOrVariable = Annotated[DType | str, _Kind(values.read_dtype_or_variable, _any_of(_DTYPE, _STRING))]
Shape = Annotated[
    tuple[str, ...] | str,
    _Kind(values.read_shape, _any_of(_array({"type": ["string", "integer"], "minimum": 0}), _STRING)),
]

AttrTypeName = Annotated[AttrType, _one_of(*get_args(AttrType))]
# `attr_value` reads it, once the attr's type is known.
AnyAttrValue = Annotated[
    AttrValue, _Kind(lambda value: value, _any_of({"type": ["boolean", "number", "string"]}, _array(_NUMBER)))
]
Position = Annotated[int, _between(0, 2 * limits.MAX_DECLARATIONS)]

CoreSplit = Annotated[Literal["auto", "big_small", "even"], _one_of("auto", "big_small", "even")]
Buffers = Annotated[Literal["auto", 1, 2], _one_of("auto", 1, 2)]
TileElements = Annotated[Auto | int, _auto_or_up_to(limits.MAX_TILE_ELEMENTS)]
CoreCount = Annotated[Auto | int, _auto_or_up_to(limits.MAX_CORES)]
AutoOrFlag = Annotated[Auto | bool, _one_of("auto", True, False)]
Promotion = Annotated[bool | Literal["float"], _one_of(True, False, "float")]

Range = Annotated[tuple[float, float], _Kind(values.read_range, _array(_NUMBER, minItems=2, maxItems=2))]
ToleranceKey = Annotated[str, _one_of("rtol", "atol")]
Tolerance = Annotated[float, _Kind(values.read_tolerance, {"type": "number", "minimum": 0})]
CaseShape = Annotated[
    Dims | tuple[Dims, ...] | None, _Kind(values.read_case_shape, _any_of(_DIMS, _array(_DIMS), {"type": "null"}))
]
Elements = Annotated[Any, _Kind(values.read_elements, {"type": ["number", "boolean", "array"]})]
Golden = Annotated[str, _Kind(values.read_golden, _STRING | {"pattern": r"^.+\.py:\w+$"})]
FileName = Annotated[str, _Kind(values.read_file_name, _STRING | {"minLength": 1})]
