"""Cases for operators whose tensors need not be alike: unequal pieces, empty ones, and pieces that attrs measure."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

from opgen.dtypes import DType
from opgen.verify.cases.case import Case
from opgen.verify.cases.lengths import sizes_of, small_form
from opgen.verify.cases.subject import Subject, case_word
from opgen.verify.forms import Form, Shape, is_single, reshaped
from opgen.verify.golden import Call, owner, owners
from opgen.verify.golden.steps import in_order
from opgen.verify.roles import attrs_used_as, calls, has_slices
from opgen.verify.sizes import Wish, at_least, exactly, principal_input, principal_shape
from opgen.verify.sizes.principal import size_attrs

# A shape, and the cores that tiling is told of.
_SHAPES: dict[str, tuple[Shape, int | None]] = {
    "small": ((5, 7, 19), None),
    "tiles": ((131, 389), 1),
    "short": ((3001, 7), 2),
    "long": ((2, 20011), 3),
}
_TINY = ((5, 1), (1, 5), (5, 3))
_MOST_INPUTS = 4  # whose combinations are tried
_DRAWS, _MOST_DRAWN = 60, 16
_EXTENTS = (1, 2, 3, 1, 2, 5, 0, -1, -4, 19, 40)
_WIDTHS = (0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 9)
_LONG_EXTENT = 301
_MOST_SIZE = 1 << 24


def shape_cases(subject: Subject, *, thorough: bool) -> Iterator[Case]:
    if subject.spec.body:
        return
    yield from _unequal_cases(subject, thorough=thorough)
    if thorough:
        yield from _empty_dim_cases(subject)
        yield from _empty_piece_cases(subject)
        yield from _stretched_cases(subject)
        yield from _default_size_cases(subject)
        yield from _long_extent_cases(subject)
        yield from _drawn_attr_cases(subject)


def _unequal_cases(subject: Subject, *, thorough: bool) -> Iterator[Case]:
    """Inputs that state no shape start alike. Here some differ from the rest along one axis, where that is valid."""
    if not any(_resized(subject, subject.form, _smaller)):
        return
    for kind, (shape, cores) in _SHAPES.items() if thorough else [("tiles", _SHAPES["tiles"])]:
        form = subject.solve(Wish(shape, size=at_least(math.prod(shape) // 2)))
        changes: dict[str, Callable[[int], int]] = {kind: _smaller}
        if kind == "small":
            changes |= {"larger": lambda size: 3 * size, "empty": lambda _: 0}
        for word, change in changes.items() if form else ():
            for name, unequal in _resized(subject, form or subject.form, change):
                yield subject.case(f"unequal-{word}-{name}", unequal, core_count=cores)


def _smaller(size: int) -> int:
    """Even if the size is, so that it still splits in two. A size of 1 would only broadcast."""
    return size // 2 - (size // 2 - size) % 2 if size > 5 else size + 2


def _resized(subject: Subject, form: Form, change: Callable[[int], int]) -> Iterator[tuple[str, Form]]:
    """For each axis, the valid calls in which the fewest inputs have another size there."""
    spec = subject.spec
    free = [name for name in owners(form.inputs) if spec.inputs[name].shape is None and not spec.inputs[name].scalar]
    others = [name for name in free if name != principal_input(spec, subject.setting.absent)][-_MOST_INPUTS:]
    for axis in range(-max((len(info.shape) for info in form.inputs.values()), default=0), 0):
        found: list[set[str]] = []
        for names in (each for count in range(len(others)) for each in itertools.combinations(others, count + 1)):
            own = {key: info.shape for key, info in form.inputs.items() if owner(key) in names}
            if min(map(len, own.values())) < -axis or any(each & set(names) for each in found):
                continue
            shapes = {key: (*each[:axis], change(each[axis]), *each[axis:][1:]) for key, each in own.items()}
            call = subject.harness.accepts(changed := reshaped(form, shapes))
            if call and any(step.op == "input" and step.value in own for step in call.steps):
                found.append(set(names))
                yield f"{names[0]}.{len(next(iter(own.values()))) + axis}", changed


def _empty_dim_cases(subject: Subject) -> Iterator[Case]:
    """One named dim is 0, and the operator still has work to do."""
    small = small_form(subject)
    shape = principal_shape(subject.spec, small)
    for dim in (each for each in sizes_of(subject).values() if each.isidentifier()):
        form = subject.solve(
            Wish(shape, exactly(len(shape)), conditions=(f"{dim} == 0",)), move_attrs=False, near=small
        )
        if form and (call := subject.harness.accepts(form)) and _still_reads(call):
            yield subject.case(f"empty-{dim}", form)


def _empty_piece_cases(subject: Subject) -> Iterator[Case]:
    """A tensor so small that a slice of it has nothing."""
    for number, shape in enumerate(_TINY if calls(subject.spec, "split") or has_slices(subject.spec) else (), 1):
        form = subject.solve(Wish(shape, size=at_least(1), may_be_empty=True), move_attrs=False)
        call = form and subject.harness.accepts(form)
        if form and call and any(0 in step.shape for step in call.steps) and _still_reads(call):
            yield subject.case(f"empty-piece-{number}", form)


def _stretched_cases(subject: Subject) -> Iterator[Case]:
    """What `broadcast_to` is given starts in the shape that it makes. Here it lacks one axis."""
    for kind, (shape, cores) in _SHAPES.items() if calls(subject.spec, "broadcast_to") else ():
        form = subject.solve(Wish.like(shape)) or subject.form
        for name, info in form.inputs.items():
            for axis in (axis for axis, size in enumerate(info.shape) if size > 1):
                changed = reshaped(form, {name: (*info.shape[:axis], *(1,) * bool(axis), *info.shape[axis + 1 :])})
                if subject.harness.accepts(changed):
                    yield subject.case(f"stretched-{kind}-{case_word(name)}.{axis}", changed, core_count=cores)


def _still_reads(call: Call) -> bool:
    steps = in_order(step for name, step in call.results.items() if 0 not in call.outputs[name].shape)
    read = (step for step in steps if step.op == "input" and not is_single(call.spec.inputs[owner(step.value)]))
    return any(math.prod(step.shape) > 1 for step in read)


def _default_size_cases(subject: Subject) -> Iterator[Case]:
    """Every other case sets the attrs that are sizes."""
    attrs = subject.spec.attrs
    if defaults := {name: attrs[name].default for name in size_attrs(subject.spec) if attrs[name].default is not None}:
        yield from subject.checked("default-sizes", replace(subject.form, attrs={**subject.form.attrs, **defaults}))


def _long_extent_cases(subject: Subject) -> Iterator[Case]:
    """The usual attrs are small, and so would be the pieces that they measure."""
    names = [name for name in attrs_used_as(subject.spec, "extent") if subject.spec.attrs[name].type == "int"]
    setting = subject.setting.with_attrs({name: _LONG_EXTENT + 2 * at for at, name in enumerate(names)})
    conditions = tuple(f"{name} >= {_LONG_EXTENT // 2}" for name in names)
    for kind, shape in {"wide": (7, 1031), "tall": (1031, 7)}.items() if names else ():
        if form := subject.solve(Wish(shape, size=at_least(1), conditions=conditions), setting):
            yield subject.case(f"long-attrs-{kind}", form, core_count=2)
    for name, (word, limit) in itertools.product(names, zip(("least", "greatest"), DType.INT64.limits, strict=True)):
        call = subject.harness.accepts(form := replace(subject.form, attrs={**subject.form.attrs, name: limit}))
        if call and all(max(step.shape, default=0) < _MOST_SIZE for step in call.steps):
            yield subject.case(f"{word}-{name}", form)


def _drawn_attr_cases(subject: Subject) -> Iterator[Case]:
    """Lists of axes, counts and shifts. Those of one call are as long as each other, as they often must be."""
    spec, random, (shape, _) = subject.spec, Random(0), _SHAPES["small"]
    axes = attrs_used_as(spec, "view axis")
    lists = [name for name in attrs_used_as(spec, "view axis", "extent") if spec.attrs[name].type == "ints"]
    has_windows = calls(spec, "pad") or calls(spec, "sliding_window_view")
    found: list[Form] = []
    for draw in range(_DRAWS if lists else 0):
        length = random.randint(1, len(shape) + 1)
        chosen = [axis - random.choice((0, len(shape))) for axis in random.sample(range(len(shape)), len(shape))]
        attrs = {name: tuple(chosen[:length] if name in axes else random.choices(_EXTENTS, k=length)) for name in lists}
        if has_windows and draw % 4:  # their lists have lengths of their own, and nothing negative
            attrs = {
                name: tuple(random.choices(_WIDTHS, k=len(subject.form.attrs[name])))
                for name in lists
                if name not in axes
            }
        wish = Wish(shape, size=at_least(1), may_be_empty=True)
        form = subject.solve(wish, subject.setting.with_attrs(attrs), move_attrs=False)
        if form and form not in found:
            found.append(form)
            yield subject.case(f"list-attrs-{len(found)}", form, core_count=1 + len(found) % 3)
        if len(found) == _MOST_DRAWN:
            return
