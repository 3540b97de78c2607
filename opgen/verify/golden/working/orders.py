"""Sorts and searches. Both compare integer keys, in which NaN is the largest and the two zeros are one."""

from collections.abc import Mapping

import numpy as np

from opgen.verify.golden.chunks import Chunk, along
from opgen.verify.golden.intervals.bounds import MOST_CANDIDATES
from opgen.verify.golden.intervals.span import Span, either_zero, select
from opgen.verify.golden.steps import Array, Parts, Step, in_order
from opgen.verify.golden.working.bench import Bench

_POSITION_BITS = 31


def keys_of(values: Array, descending: bool = False) -> Array:
    if values.dtype.kind not in "biu":
        floats = values if values.dtype == np.float64 else values.astype(np.float32)
        bits = np.where(np.isnan(floats), np.nan, floats + 0).view(f"i{floats.itemsize}")
        values = bits ^ ((bits >> (8 * bits.itemsize - 1)) & np.iinfo(bits.dtype).max)
    return ~values if descending else values


def stable_order(keys: Array, count: int) -> Array:
    """The positions of the least keys along the last axis."""
    if keys.itemsize > 4 or keys.shape[-1] >> _POSITION_BITS:
        return np.argsort(keys, -1, kind="stable")[..., :count]
    # With its position in it each key is unique, which lets numpy use its fast sorts.
    packed = keys.astype(np.int64, order="C") << _POSITION_BITS | np.arange(keys.shape[-1])
    if 0 < count < keys.shape[-1] // 2:
        packed = np.partition(packed, count - 1, -1)[..., :count]
    return np.sort(packed, -1)[..., :count] & ((1 << _POSITION_BITS) - 1)


def _key_range(parts: Mapping[str, Array], descending: bool = False) -> tuple[Array, Array]:
    high = np.where(parts["nan"], np.nan, parts["high"]) if parts["high"].dtype.kind == "f" else parts["high"]
    ends = keys_of(parts["low"], descending), keys_of(high, descending)
    return ends[::-1] if descending else ends


def _taken(values: Array, order: Array) -> Array:
    return np.take_along_axis(values, order, -1)


def _least_from_here(keys: Array) -> Array:
    return np.minimum.accumulate(keys[..., ::-1], -1)[..., ::-1]


def sorted_along(bench: Bench, step: Step) -> Step:
    (operand,), (gives, (axis,), descending) = step.args, step.value
    bench, count = bench.for_moving(operand), step.shape[axis]
    whole, table, entries = bench.blank(step), [np.zeros(1, np.int64)], 1
    if bench.has_bounds and gives == "indices":
        whole |= {name: np.zeros(step.shape, np.int64) for name in ("first", "count")}
    for chunk, flat in bench.pieces(operand, along(operand.shape, axis, whole=True)) if count else ():
        parts = {name: _rows(chunk, values, operand, axis) for name, values in flat.items()}
        order = stable_order(keys_of(parts["value"], descending), operand.shape[axis] if bench.has_bounds else count)
        orders = {name: stable_order(keys_of(parts[name], descending), count) for name in bench.points[1:]}
        orders["value"] = order[:, :count]
        found = {name: _taken(parts[name], each) for name, each in orders.items()} if gives == "values" else orders
        found |= {reason: parts[reason].any(-1, keepdims=True).repeat(count, -1) for reason in bench.reasons}
        if bench.has_bounds:
            first, rivals = _rivals(parts, order, _twins(chunk, operand, axis, order), descending, count)
            if gives == "values":
                found |= vars(_value_bounds(parts, order[:, :count], rivals, descending))
            else:
                first += np.arange(0, order.size, order.shape[1])[:, None]
                found |= _index_bounds(order, first, rivals) | {"first": first + entries, "count": rivals}
                table.append(order.reshape(-1))
                entries += order.size
        for name, values in found.items():
            target = np.moveaxis(whole[name][chunk.box(operand.shape)], axis, -1)
            target[...] = values.reshape(target.shape)
    return bench.leaf(step, whole, np.concatenate(table) if "first" in whole else None)


def _rows(chunk: Chunk, values: Array, operand: Step, axis: int) -> Array:
    return np.moveaxis(chunk.shaped(values, operand.shape), axis, -1).reshape(-1, operand.shape[axis])


def _twins(chunk: Chunk, operand: Step, axis: int, order: Array) -> Array:
    """Where an element is computed from the same numbers as the next in order. Any kernel then makes the two equal."""
    found, from_end = np.ones((len(order), order.shape[1] - 1), bool), axis - len(operand.shape)
    for leaf in in_order([operand]):
        if leaf.op in ("input", "exact", "held") and len(leaf.shape) >= -from_end and leaf.shape[from_end] > 1:
            if leaf.op == "held":
                return np.zeros_like(found)
            values = chunk.inputs[leaf.value if leaf.op == "input" else leaf.value.key("value")]
            values = values.view(f"u{values.itemsize}") if values.itemsize <= 8 else values
            values = _taken(_rows(chunk, values, operand, axis), order)
            found &= values[:, 1:] == values[:, :-1]
    return found


def _rivals(parts: Parts, order: Array, twins: Array, descending: bool, count: int) -> tuple[Array, Array]:
    """For each place, the first and the number of the golden's places whose elements may come there."""
    low, high = (_taken(end, order) for end in _key_range(parts, descending))
    is_sure = low == high
    ties = twins | (is_sure[:, 1:] & is_sure[:, :-1] & (low[:, 1:] == low[:, :-1]))
    reached, awaited = np.maximum.accumulate(high, -1), _least_from_here(low)
    first, number = np.tile(np.arange(count), (len(order), 1)), np.ones((len(order), count), np.int64)
    for row in np.flatnonzero((~ties & (reached[:, :-1] >= awaited[:, 1:])).any(-1)):
        start = np.searchsorted(reached[row], np.sort(low[row])[:count], "left")
        end = np.searchsorted(awaited[row], np.sort(high[row])[:count], "right")
        changes = np.concatenate(([0], np.cumsum(~ties[row])))
        is_open = changes[start] != changes[end - 1]
        first[row, is_open], number[row, is_open] = start[is_open], (end - start)[is_open]
    return first, number


def _value_bounds(parts: Parts, order: Array, rivals: Array, descending: bool) -> Span:
    """The k-th value lies between the k-th of the lower ends and the k-th of the upper ones."""
    own = Span(*(_taken(parts[end], order) for end in ("low", "high", "nan")))
    if rivals.max() == 1:
        return own
    lower, upper = (stable_order(keys_of(end, descending), order.shape[1]) for end in _key_range(parts))
    ranked = Span(_taken(parts["low"], lower), _taken(parts["high"], upper), _taken(parts["nan"], upper))
    if ranked.low.dtype.kind == "f":  # the largest number may take the place of one that may be NaN
        ranked = either_zero(
            Span(ranked.low, np.where(ranked.nan & (ranked.low == ranked.low), np.inf, ranked.high), ranked.nan)
        )
    return select(rivals > 1, ranked, own)


def _index_bounds(order: Array, first: Array, rivals: Array) -> Parts:
    many = rivals > MOST_CANDIDATES
    low, high = np.where(many, 0, order.take(first)), np.where(many, order.shape[1] - 1, order.take(first))
    rest = np.flatnonzero(~many)
    for offset in range(1, MOST_CANDIDATES):
        if not (rest := rest[rivals.take(rest) > offset]).size:
            break
        other = order.take(first.take(rest) + offset)
        low.put(rest, np.minimum(low.take(rest), other))
        high.put(rest, np.maximum(high.take(rest), other))
    return {"low": low, "high": high}


def searched(bench: Bench, step: Step) -> Step:
    """Where rounding plays a part, a search may end anywhere from the first place that may fit to the last."""
    (table, wanted), bench = step.args, bench.for_moving(*step.args)
    parts, whole = bench.whole(table).parts, bench.blank(step)
    tables = {name: keys_of(parts[name]) for name in bench.points}
    if bench.has_bounds:
        low, high = _key_range(parts)
        tables |= {"low": np.maximum.accumulate(high), "high": _least_from_here(low)}
    searches = {name: np.searchsorted if (keys[:-1] <= keys[1:]).all() else _bisect for name, keys in tables.items()}
    departed = {reason: parts[reason].any() for reason in bench.reasons}
    for chunk, own in bench.pieces(wanted):
        keys = {name: keys_of(own[name]) for name in bench.points}
        keys |= dict(zip(("low", "high"), _key_range(own), strict=True)) if bench.has_bounds else {}
        found = {name: searches[name](tables[name], each, step.value) for name, each in keys.items()}
        for name, values in (found | {reason: own[reason] | each for reason, each in departed.items()}).items():
            whole[name].reshape(-1)[chunk.start : chunk.start + chunk.size] = values
    return bench.leaf(step, whole)


def _bisect(table: Array, keys: Array, side: str) -> Array:
    """The rule for a table that does not rise. numpy's result there depends on the keys before."""
    low, high = np.zeros(keys.shape, np.int64), np.full(keys.shape, table.size)
    while (is_open := low < high).any():
        middle = (low + high) // 2
        is_above = (np.less if side == "left" else np.less_equal)(table.take(middle, mode="clip"), keys)
        low, high = np.where(is_open & is_above, middle + 1, low), np.where(is_above, high, middle)
    return low
