"""Traces subscripts with index tensors, and the functions like them. Each gives a coordinate for every axis."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from opgen.dtypes import DType
from opgen.verify.golden.numbers import Numbers, broadcast, cast, stored_half
from opgen.verify.golden.steps import InvalidCall, Known, Reach, Shape, Step, Value
from opgen.verify.golden.views import Views, check_size, distinct_axes

Index = tuple[Any, ...]
"""What stands in brackets: integers, slices, `None`, `...`, steps, and lists of integers as tuples."""

COMBINED_BY = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
REDUCED_BY = {"none": None, "add": "sum", "multiply": "prod", "max": "max", "min": "min"}
_NONE, _LAST, _PLAIN = Known(None), Known(-1), Known("none")


class _Selection(NamedTuple):
    reach: Reach
    coordinates: tuple[Step, ...]


_UNKNOWN = _Selection(Reach((), ()), ())


def has_tensors(place: Index) -> bool:
    return any(isinstance(item, Step | tuple) for item in place)


def counter(numbers: Sequence[int], axes_after: int = 0) -> Step:
    return Step("count", (), DType.INT64, (len(numbers), *(1,) * axes_after), numbers)


def _host_index(item: int | Shape, size: int) -> Step:
    numbers = item if isinstance(item, tuple) else (item,)
    if not all(-size <= number < size for number in numbers):
        raise InvalidCall("shape", f"the index {item} is out of range for an axis of {size}")
    return Step("count", (), DType.INT64, (len(numbers),) * isinstance(item, tuple), tuple(n % size for n in numbers))


def _by_subscript(numbers: Numbers, shape: Shape, place: Index) -> _Selection:
    """The axes of the index tensors stand where those do, if they are side by side. Otherwise they come first."""
    if numbers.types_only:
        return _UNKNOWN
    spare = len(shape) - sum(item is not None and item is not ... for item in place)
    if spare < 0:
        raise InvalidCall("shape", f"a tensor of rank {len(shape)} has too many indices")
    advanced = [at for at, item in enumerate(place) if isinstance(item, Step | tuple | int)]
    plain: list[tuple[int | None, range]] = []  # the other axes of the result, each with the source's
    tensors: dict[int, Step] = {}
    axis = first = 0
    for item in place if any(item is ... for item in place) else (*place, ...):
        if item is None:
            plain.append((None, range(1)))
        elif isinstance(item, Step | tuple | int):
            tensors[axis] = item if isinstance(item, Step) else _host_index(item, shape[axis])
            first, axis = len(plain) * (advanced[-1] - advanced[0] < len(advanced)), axis + 1
        else:
            for each in [slice(None)] * spare if item is ... else [item]:
                if each.step == 0:
                    raise InvalidCall("shape", "a slice has a step of 0")
                plain.append((axis, range(shape[axis])[each]))
                axis += 1
    picked, sizes = broadcast((), *(each.shape for each in tensors.values())), [len(run) for _, run in plain]
    coordinates = {axis: _with_axes(numbers, each, len(plain) - first) for axis, each in tensors.items()}
    for at, (own, run) in enumerate(plain):
        if own is not None:
            coordinates[own] = counter(run, len(plain) - at - 1 + len(picked) * (at < first))
    reach = Reach(check_size((*sizes[:first], *picked, *sizes[first:])), tuple(tensors))
    return _Selection(reach, tuple(coordinates[axis] for axis in range(len(shape))))


def _with_axes(numbers: Numbers, index: Step, count: int) -> Step:
    return Views(numbers).reshape(index, Known(index.shape + (1,) * count)) if count else index


def _along_axis(numbers: Numbers, shape: Shape, index: Step, axis: int) -> _Selection:
    if numbers.types_only:
        return _UNKNOWN
    (own,) = distinct_axes([axis], len(shape))
    if len(index.shape) != len(shape):
        raise InvalidCall("shape", f"indices of rank {len(index.shape)} meet a tensor of rank {len(shape)}")
    coordinates = tuple(
        index if at == own else counter(range(size), len(shape) - at - 1) for at, size in enumerate(shape)
    )
    return _Selection(Reach(check_size(broadcast(*(each.shape for each in coordinates))), (own,)), coordinates)


def _gather(source: Step, selection: _Selection) -> Step:
    reach, coordinates = selection
    return Step("gather", (source, *coordinates), source.dtype, reach.region, reach, keeps=source.keeps)


def _scatter(numbers: Numbers, base: Step, selection: _Selection, value: Value, combine: str | None) -> Step:
    """Narrow floats combine in float32, and are rounded once."""
    reach, coordinates = selection
    dtype = base.dtype.widened if combine else base.dtype
    piece = numbers.meet(value, dtype)
    if not numbers.types_only and (extra := extra_axes(piece.shape, reach.region)):
        piece = Views(numbers).reshape(piece, Known(piece.shape[extra:]))
    keeps = None if combine else base.keeps and stored_half(base, value)
    args = cast(base, dtype), piece, *coordinates
    return cast(Step("scatter", args, dtype, base.shape, reach._replace(combine=combine), keeps=keeps), base.dtype)


def extra_axes(piece: Shape, region: Shape) -> int:
    """A value that is stored may have more axes than its place, if they come first and have size 1."""
    extra = max(len(piece) - len(region), 0)
    if broadcast(piece, region) != (1,) * extra + region:
        raise InvalidCall("shape", f"a value of {list(piece)} is stored in a part of {list(region)}")
    return extra


def gathered(numbers: Numbers, source: Step, place: Index) -> Step:
    return _gather(source, _by_subscript(numbers, source.shape, place))


def scattered(numbers: Numbers, base: Step, place: Index, value: Value, combine: str | None = None) -> Step:
    return _scatter(numbers, base, _by_subscript(numbers, base.shape, place), value, combine)


def along(numbers: Numbers, value: Step, axis: Known) -> tuple[Step, int]:
    """Without an axis, a function works on the flattened tensor."""
    return (Views(numbers).reshape(value, Known(-1)), 0) if axis.value is None else (value, axis.value)


def take(numbers: Numbers, value: Step, indices: Value, axis: Known = _NONE) -> Step:
    value, own = along(numbers, value, axis)
    (own,) = {0} if numbers.types_only else distinct_axes([own], len(value.shape))
    place = (*[slice(None)] * own, indices if isinstance(indices, Step) else indices.value)
    return gathered(numbers, value, place) if has_tensors(place) else Views(numbers).subscript(value, place)


def take_along_axis(numbers: Numbers, value: Step, indices: Step, axis: Known = _LAST) -> Step:
    value, own = along(numbers, value, axis)
    return _gather(value, _along_axis(numbers, value.shape, indices, own))


def put_along_axis(
    numbers: Numbers, base: Step, indices: Step, values: Value, axis: Known, reduce: Known = _PLAIN
) -> Step:
    """What the tensor is afterwards."""
    if reduce.value not in REDUCED_BY and not numbers.types_only:
        raise InvalidCall("attr", f"put_along_axis cannot reduce by '{reduce.value}'")
    value, own = along(numbers, base, axis)
    selection = _along_axis(numbers, value.shape, indices, own)
    result = _scatter(numbers, value, selection, values, REDUCED_BY.get(reduce.value))
    return Views(numbers).reshape(result, Known(base.shape)) if axis.value is None else result


GATHERS = {function.__name__: function for function in (take, take_along_axis)}
