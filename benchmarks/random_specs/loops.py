"""A loop over groups of rows. Its body is drawn like any other lines."""

import itertools
from collections.abc import Callable

from benchmarks.random_specs.draft import Draft, Unfit, Value
from benchmarks.random_specs.examples import ORDINARY, Shape, members


class Loop:
    def __init__(self, draft: Draft) -> None:
        """Opens it, over the rows of the first input."""
        self._draft, self._rows, self._start = draft, draft.first_dims[0], len(draft.lines)
        key, ends = draft.random.choice(["ends", "ends", "counts"]), draft.new_name("x")
        dtype = draft.random.choice(["int32", "int64"])
        draft.inputs[ends] = {"dtype": dtype, "shape": ["G"], key: self._rows}
        for example, rows in zip(draft.examples, draft.dims[self._rows], strict=True):
            bounds = sorted(draft.random.randint(0, rows) for _ in range(draft.random.choice([0, 1, 2, 4, 11])))
            bounds.append(rows if example.name in ORDINARY or draft.chance(0.5) else max([rows - 1, 0, *bounds]))
            counts = [hi - lo for lo, hi in itertools.pairwise([0, *bounds])]
            example.groups, example.inputs[ends] = bounds if key == "ends" else counts, (len(bounds),)
            example.values |= {"g": list(range(len(bounds))), "lo": [0, *bounds[:-1]], "hi": bounds, "G": len(bounds)}
        draft.dims["G"] = [len(example.groups) for example in draft.examples]
        draft.write(f"for g, lo, hi in groups({ends}):")
        draft.in_loop = True

    def read_rows(self, draft: Draft) -> None:
        rows = draft.shapes(f"blank({self._rows})")[: len(ORDINARY)]
        tensors = [
            value
            for value in draft.values
            if not value.outer and draft.shapes(f"blank({value}.shape[:1])")[: len(ORDINARY)] == rows
        ]
        value = tensors[-1] if draft.chance(0.6) else draft.random.choice(tensors)
        draft.add(value.kind, f"{value}[lo:hi]")

    def close(self) -> None:
        """Stores each value that nothing has read."""
        draft = self._draft
        for value in [each for each in draft.unread if each.outer == "groups"]:
            if not any(draft.attempt(each) for each in self._ways_to_store(value)):
                raise Unfit
        draft.in_loop = False

    def _ways_to_store(self, value: Value) -> list[Callable[[Draft], None]]:
        def summed(axis: int | None) -> Callable[[Draft], None]:
            def store(draft: Draft) -> None:
                text, kind = f"sum({value}, axis={axis})", "F" if value.kind == "F" else "I"
                self._store(draft.add(kind, text, f"reduced({value}, {axis})"), "g", "G", 0)

            return store

        def by_rows(draft: Draft) -> None:
            if (
                draft.shapes(f"blank({value}.shape[:1])")[: len(ORDINARY)]
                != draft.shapes("blank(hi - lo)")[: len(ORDINARY)]
            ):
                raise Unfit
            if value.kind != "F" or draft.chance(0.85):
                return self._store(value, "lo:hi", self._rows, 1)
            size = draft.random.choice([2, 8, 32])
            like = f"{value}[::{size}]"
            rows = f"reshape({value}, (hi - lo, *{value}.shape[1:]))"  # for the proof that the slices are apart
            peaks = draft.add("F", f"max(abs(blocks({rows}, {size})), axis=1)", like)
            at = f"lo // {size} + g"
            return self._store(peaks, f"{at}:{at} + len({peaks})", f"{self._rows} // {size} + G", 1)

        return [by_rows, lambda _: self._store(value, "g", "G", 0), summed(0), summed(-1), summed(None)]

    def _store(self, value: Value, index: str, length: str, own_axes: int) -> None:
        """Into an output, or into zeros that later lines may read."""
        draft = self._draft
        rests = [each and {shape[own_axes:] for shape in members(each)} for each in draft.shapes(value)]
        ordinary = rests[: len(ORDINARY)]
        if any(len(each) != 1 for each in ordinary) or len({len(min(each)) for each in ordinary}) != 1:
            raise Unfit
        shapes: list[Shape] = []
        for example, each in zip(draft.examples, rests, strict=True):
            is_regular = bool(each) and len(each) == 1 and len(min(each)) == len(min(rests[0]))
            example.is_valid &= is_regular
            shapes.append(min(each if is_regular else rests[0]))
        dims = [length, *(self._dim([shape[axis] for shape in shapes]) for axis in range(len(shapes[0])))]
        target, dtype = Value(draft.new_name("y"), value.kind), draft.random.choice(draft.dtypes[value.kind])
        shape = f"({', '.join(map(str, dims))},)"
        for example in draft.examples:
            example.learn(target.name, example.shapes_of(f"blank({shape})") if example.is_valid else None)
        draft.write(f"{target}[{index}] = {value}")
        if draft.chance(0.25, "after groups"):
            draft.features.add("after groups")
            draft.lines.insert(self._start, f"{target} = zeros({shape}, {dtype})")
            draft.values.append(target)
            draft.unread.append(target)
        else:
            draft.outputs[target.name] = {"dtype": dtype, "shape": dims}

    def _dim(self, sizes: list[int]) -> str | int:
        draft = self._draft
        named = draft.pattern([(size,) for size in sizes])
        return named[0] if named else draft.set_attr(draft.new_name("size"), {"type": "int"}, sizes)
