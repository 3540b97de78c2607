"""Makes calls in which an index, a scan, a sort or a loop has wished sizes, wherever the spec takes those from."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from opgen.verify.cases.subject import Subject
from opgen.verify.forms import Form, is_single, reshaped
from opgen.verify.golden import Call, groups_input, owner
from opgen.verify.golden.steps import Step
from opgen.verify.sizes import Setting, Wish, exactly, principal_shape
from opgen.verify.sizes.obstacles import work_of

_MOST_WORK = 1 << 21
_EXACT = 130  # a wish up to this, or for a power of two, is about just that number


def measures(call: Call) -> dict[str, int]:
    """Of several steps of a kind, the greatest counts."""
    found: defaultdict[str, int] = defaultdict(int)
    for step in call.steps:
        for name, size in _measures(step).items():
            found[f"{step.op} {name}"] = max(found[f"{step.op} {name}"], size)
    return {**found, "loop rounds": max(call.rounds)} if call.rounds else dict(found)


def _measures(step: Step) -> dict[str, int]:
    shape = step.args[0].shape if step.args else ()
    if step.op in ("gather", "scatter"):
        region, axes, _ = step.value
        indices = math.prod(np.broadcast_shapes(*(step.args[axis - len(shape)].shape for axis in axes)))
        table = math.prod(shape[axis] for axis in axes)
        return {"table": table, "indices": indices, "run": math.prod(region) // max(indices, 1)}
    if step.op in ("scan", "sort"):
        (axis,) = step.value[1]
        found = {"length": shape[axis], "rows": math.prod(shape[:axis]) * math.prod(shape[axis + 1 :])}
        return found | ({"kept": step.shape[axis]} if step.op == "sort" else {})
    if step.op == "search":
        return {"table": shape[0], "indices": math.prod(step.shape)}
    return {"size": math.prod(step.shape)} if step.op == "carry" else {}


@dataclass(frozen=True)
class _Knob:
    """An attr, or some axes of inputs that have one size."""

    attr: str = ""
    axes: tuple[tuple[str, int], ...] = ()

    def size(self, form: Form) -> int:
        if self.attr:
            return int(form.attrs[self.attr])
        name, axis = self.axes[0]
        return form.inputs[name].shape[axis]

    def turned(self, form: Form, size: int) -> Form:
        shapes = {name: list(info.shape) for name, info in form.inputs.items()}
        for name, axis in self.axes:
            shapes[name][axis] = size
        form = reshaped(form, {name: tuple(shape) for name, shape in shapes.items()})
        return replace(form, attrs={**form.attrs, self.attr: size}) if self.attr else form


class Sizer:
    """It starts from a small call, and learns by trial which of its sizes sets which measure."""

    def __init__(self, subject: Subject, form: Form) -> None:
        self._subject, self.form = subject, form
        self.measures = self._measured(form)
        self._effects = {knob: self._effects_of(knob) for knob in self._all_knobs()}

    def _knobs(self, name: str) -> list[_Knob]:
        """Those that set a measure, the one that changes least else first."""
        return sorted(
            (knob for knob, own in self._effects.items() if name in own), key=lambda each: len(self._effects[each])
        )

    def _measured(self, form: Form | None) -> dict[str, int]:
        call = self._subject.harness.accepts(form) if form else None
        return measures(call) if call else {}

    def _all_knobs(self) -> Iterator[_Knob]:
        """Last axes first. Differently named dims have different sizes, and inputs without a shape may differ."""
        spec, alike = self._subject.spec, defaultdict[int, list[tuple[str, int]]](list)
        tensors = {name: spec.inputs[owner(name)] for name in self.form.inputs if name != groups_input(spec)}
        axes = [
            (name, axis)
            for name, tensor in tensors.items()
            for axis in range(0 if is_single(tensor) else len(self.form.inputs[name].shape))[::-1]
        ]
        for name, axis in axes:
            alike[self.form.inputs[name].shape[axis]].append((name, axis))
        yield from (_Knob(axes=tuple(each)) for each in alike.values())
        for each in alike.values():
            if len(each) > 1 and all(tensors[name].shape is None and not tensors[name].list for name, _ in each):
                yield from (_Knob(axes=(one,)) for one in each)
                yield _Knob(axes=tuple(each[1:]))
        yield from (_Knob(name) for name in self.form.attrs if spec.attrs[name].type == "int")

    def _effects_of(self, knob: _Knob) -> dict[str, int]:
        """Each measure that grows with it, and with which power."""
        if (size := knob.size(self.form)) <= 0:
            return {}
        # A count may be able only to fall, as that of a top-k.
        for other in (2 * size, size - 1) if knob.attr else (2 * size,):
            changed = knob.turned(self.form, other)
            found = self._measured(changed if knob.attr else self._repaired(changed))
            if found.keys() == self.measures.keys():
                moved = (name for name, was in self.measures.items() if (found[name] - was) * (other - size) > 0)
                return {name: 2 if found[name] == 4 * self.measures[name] else 1 for name in moved}
        return {}

    def _repaired(self, form: Form) -> Form | None:
        subject = self._subject
        if subject.harness.accepts(form):
            return form
        shape = principal_shape(subject.spec, form)
        wish = Wish(shape, exactly(len(shape)), may_be_empty=True)
        found = subject.solve(wish, Setting.of(subject.spec, form), near=form)
        is_alike = found and all(len(info.shape) == len(found.inputs[name].shape) for name, info in form.inputs.items())
        return found if is_alike else None

    def sized(self, wished: Mapping[str, int]) -> Form | None:
        """The first measure must come out about as wished. The others follow as far as the spec and the work allow."""
        names = list(wished)
        for count in range(len(names), 0, -1) if self._knobs(names[0]) else ():
            for is_exact in (True, False):
                found = self._repaired(self._turned({name: wished[name] for name in names[:count]}, is_exact))
                call = self._subject.harness.accepts(found) if found else None
                if call and self._subject.harness.engine(call) == self._subject.engine and work_of(call) <= _MOST_WORK:
                    size, wish = measures(call).get(names[0], 0), wished[names[0]]
                    if wish // 2 <= size <= 2 * wish + self.measures[names[0]] * bool(wish):
                        return found
        return None

    def _turned(self, wished: Mapping[str, int], is_exact: bool) -> Form:
        """A measure is a size times other sizes, or else that size and a little more or less."""
        form, used = self.form, set[str]()
        for name, wish in wished.items():
            free = [knob for knob in self._knobs(name) if used.isdisjoint(self._effects[knob])]
            if is_exact and wish and (wish <= _EXACT or wish.bit_count() == 1):
                for other in free[1:]:
                    is_factor = (
                        set(other.axes).isdisjoint(free[0].axes) and self.measures[name] % other.size(self.form) == 0
                    )
                    form = other.turned(form, 1) if is_factor and self._measured(other.turned(form, 1)) else form
            for knob in free[:1]:
                size, now = knob.size(form), self._measured(form).get(name) or self.measures[name]
                scaled = math.ceil(size * (wish / max(now, 1)) ** (1 / self._effects[knob][name]) - 1e-9)
                form = knob.turned(form, scaled if now and now % size == 0 else max(size + wish - now, 0))
                used.add(name)
        return form
