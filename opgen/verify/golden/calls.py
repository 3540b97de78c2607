"""The functions that a formula may call, by name."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from opgen.dtypes import DType
from opgen.verify.golden import host
from opgen.verify.golden.composites import COMPOSITES
from opgen.verify.golden.indexing import GATHERS
from opgen.verify.golden.numbers import Numbers, cast
from opgen.verify.golden.ordering import ORDERED
from opgen.verify.golden.positions import POSITIONAL
from opgen.verify.golden.reducing import REDUCTIONS, reduce
from opgen.verify.golden.steps import InvalidCall, Known, Step, Value
from opgen.verify.golden.views import VIEWS, Views


def function_named(name: str, numbers: Numbers, most_pieces: int) -> Callable[..., Value]:
    if name in REDUCTIONS and name not in _OTHERS:
        return partial(reduce, name, numbers)
    if name in VIEWS:
        return partial(getattr(Views(numbers, most_pieces), name))
    return partial(_OTHERS[name], numbers) if name in _OTHERS else lambda *values: numbers.apply(name, values)


def range_bounds(start: Known, stop: Known | None = None, step: Known | None = None) -> tuple[int, int, int]:
    return (start.value if stop else 0), (stop or start).value, step.value if step else 1


def _view(_: Numbers, value: Step, dtype: Known) -> Value:
    source = value if value.dtype.size == dtype.value.size else cast(value, value.dtype.widened)
    return Step("view", (source,), dtype.value, value.shape, from_host=value.from_host)


def _cast(_: Numbers, value: Value, dtype: Known) -> Value:
    result = cast(value, dtype.value)
    return replace(result, keeps=None) if result.keeps else result


def _clip(numbers: Numbers, value: Value, least: Value, greatest: Value) -> Value:
    return numbers.apply("minimum", (numbers.apply("maximum", (value, least)), greatest))


def _range(numbers: Numbers, *args: Known, **named: Known) -> Value:
    first, last, stride = range_bounds(*args, **named)
    items = tuple(range(first, last, stride)[: host.LONGEST_LIST + 1]) if stride else ()
    if (stride == 0 or len(items) > host.LONGEST_LIST) and not numbers.types_only:
        raise InvalidCall("number", f"range({first}, {last}, {stride}) is no list of up to {host.LONGEST_LIST} items")
    return Known(items, constant=False)


def _length(numbers: Numbers, value: Value) -> Value:
    if isinstance(value, Step) and not value.shape and not numbers.types_only:
        raise InvalidCall("shape", "a tensor of rank 0 has no len")
    return Known(len(value.value) if isinstance(value, Known) else (*value.shape, 1)[0], constant=False)


def _integer(numbers: Numbers, value: Known) -> Value:
    if isinstance(value.value, int) or (math.isfinite(value.value) and int(value.value) in host.INT64):
        return Known(int(value.value), value.constant)
    if numbers.types_only:
        return Known(1, constant=False)
    raise InvalidCall("number", f"int({value.value}) is no integer of 64 bits")


def _zip(numbers: Numbers, first: Known, second: Known) -> Value:
    pairs = tuple(zip(first.value, second.value, strict=False))
    return host.listed(pairs, first.constant and second.constant, types_only=numbers.types_only)


def _product(numbers: Numbers, value: Value, *args: Known, **named: Known) -> Value:
    """Of a tensor, or of integers that the host knows."""
    if isinstance(value, Step):
        return reduce("prod", numbers, value, *args, **named)
    if math.prod(filter(None, value.value)) not in host.INT64 and not numbers.types_only:
        raise InvalidCall("number", f"the product of {value.value} is no integer of 64 bits")
    return Known(math.prod(value.value), value.constant)


def _all_reduce(_: Numbers, value: Value) -> Value:
    term = cast(value, DType.FLOAT32)
    return Step("all_reduce", (term,), DType.FLOAT32, term.shape)


# Each takes the number rules, then the call's arguments and keywords.
_OTHERS: dict[str, Callable[..., Value]] = {
    "clip": _clip,
    "cast": _cast,
    "view": _view,
    "len": _length,
    "range": _range,
    "int": _integer,
    "zip": _zip,
    "prod": _product,
    "all_reduce": _all_reduce,
    **COMPOSITES,
    **GATHERS,
    **ORDERED,
    **POSITIONAL,
}
