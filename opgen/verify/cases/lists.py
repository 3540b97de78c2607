"""Cases for operators with tensor lists: short and long lists, each axis, and members that are unlike or empty."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from opgen import sim
from opgen.verify.cases.case import NULL_POINTER, Case, Refusal
from opgen.verify.cases.far_rows import far_row_cases
from opgen.verify.cases.subject import Subject
from opgen.verify.cases.views import runs_in_place
from opgen.verify.forms import Form, Shape, is_single, reshaped, with_lists
from opgen.verify.golden import member_name, members_of, owner, owners
from opgen.verify.layouts import Layout
from opgen.verify.roles import attr_roles
from opgen.verify.sizes import USUAL, Setting, Wish
from opgen.verify.values import AnyBits, Counts, Values

# How many members, the shape of one, and the cores that tiling is told of.
_Plan = tuple[int, Shape, int | None]
_USUAL: dict[str, _Plan] = {"tiles": (3, (131, 389), 1)}
_EDGES: dict[str, _Plan] = {
    "one": (1, (5, 19), None),
    "elements": (5, (), None),
    "single": (2, (1, 1), None),
    "3-wide": (2, (3001, 3), 2),
    "1-wide": (3, (2003, 1), None),
    "middle": (4, (5, 7, 19), 3),
    "aligned": (4, (6, 256), None),
    "33": (33, (3, 11), None),
    "no-rows": (2, (0, 6), None),
    "empty-rows": (2, (6, 0), None),
}
_LARGE: dict[str, _Plan] = {
    "32": (32, (2, 16), None),
    "65": (65, (7, 43), 2),
    "long": (2, (2, 70001), 3),
    "all-cores": (5, (97, 1031), None),
}
_LONGEST: _Plan = (1000, (2, 3), None)
_UNLIKE_SHAPES: tuple[Shape, ...] = ((3, 5), (), (0,), (20011,), (1,), (2, 0, 3), (2, 3, 4, 5), (64,), (7,), (0,))
_UNLIKE_SIZES = (3, 0, 1, 64, 17, 0, 1031, 2)
_BROADCASTS = {"small": ((5, 19), None), "tiles": ((131, 389), 2)}
_FAR_SHAPE = ((1 << 17) + 3, 1 << 15, 1)


def shape_cases(subject: Subject, *, every_shape: bool, thorough: bool) -> Iterator[Case]:
    plans = _USUAL | (_EDGES if every_shape else {}) | (_LARGE if thorough else {})
    for kind, (members, shape, cores) in plans.items():
        forms = list(_forms(subject, members, shape))
        for suffix, form in forms:
            yield _case(subject, f"list-{kind}{suffix}", form, core_count=cores)
        if not forms:
            yield from subject.instead(f"list-{kind}")
    if every_shape:
        yield from _unlike_cases(subject)
    if thorough:
        yield from _broadcast_cases(subject)
        for suffix, form in list(_forms(subject, *_LONGEST[:2]))[::2]:
            yield _case(subject, f"list-{_LONGEST[0]}{suffix}", form)
        for suffix, form in _forms(subject, 3, (5, 19)):
            layouts = {member_name(name, 1): Layout.OFFSET for name in _lists(subject)}
            layouts |= {member_name(name, 2): Layout.STRIDED for name in _lists(subject)}
            yield _case(subject, f"list-layouts{suffix}", form, layouts=layouts)
        for suffix, form in list(_forms(subject, 2, _FAR_SHAPE))[: len(_FAR_SHAPE)][-1:]:
            yield from far_row_cases(subject, f"far-offset{suffix}", form)


def _lists(subject: Subject) -> list[str]:
    return [name for name, tensor in (subject.spec.inputs | subject.spec.outputs).items() if tensor.list]


def _case(subject: Subject, name: str, form: Form, **options: object) -> Case:
    call = subject.harness.accepts(form)
    values: dict[str, Values] = {}
    if call and call.only_moves:
        values = dict.fromkeys(owners(form.inputs), AnyBits())
    elif call and call.is_structural and not subject.spec.tests.ranges:
        return subject.case(name, form, dict.fromkeys(owners(form.inputs), Counts()), adapts=True, **options)
    return subject.case(name, form, values, **options)


def _forms(subject: Subject, members: int, shape: Shape) -> Iterator[tuple[str, Form]]:
    """The valid calls with so many members of this shape, one for each axis that an attr may name."""
    spec, roles = subject.spec, attr_roles(subject.spec)
    takes_list = any(tensor.list for tensor in spec.inputs.values())
    splits = bool(roles.keys() & {"parts", "positions"})
    for axis in range(len(shape) + 1) if "axis" in roles else [len(shape) - 1 if splits else 0]:
        whole = shape
        if not takes_list and splits:
            whole = tuple(size * members if at == axis else size for at, size in enumerate(shape))
        elif not takes_list:
            whole = (*shape[:axis], members, *shape[axis:])
        attrs = dict(subject.setting.attrs) | {roles[role]: members for role in ("parts",) if role in roles}
        if "positions" in roles:  # of unequal pieces
            size = math.prod(shape[axis:][:1])
            attrs[roles["positions"]] = tuple(size * at - at % 3 * (size // 3) for at in range(1, members))
        if "axis" in roles:
            attrs[roles["axis"]] = axis
        wish = Wish.like(whole)
        wish = wish if "axis" in roles or not whole else replace(wish, rank=USUAL.rank)
        form = subject.solve(wish, replace(subject.setting, attrs=attrs, members=members), move_attrs=False)
        if form is None:
            continue
        call = subject.harness.accepts(form)
        if call and "axis" in roles and members % 2:
            # The same axis, counted from the end.
            rank = max(len(whole), len(call.shape))
            backwards = replace(form, attrs={**form.attrs, roles["axis"]: axis - rank})
            form = backwards if subject.harness.accepts(backwards) else form
        if call:
            yield f"-axis-{axis}" if "axis" in roles else "", form


def _unlike_cases(subject: Subject) -> Iterator[Case]:
    """Members that differ in one axis, or altogether. Where the spec forbids that, aclnn must refuse it."""
    lists = [name for name in _lists(subject) if name in subject.spec.inputs]
    for turn, (suffix, form) in enumerate(_forms(subject, 3, (3, 5, 7)) if lists else ()):
        base = members_of(lists[0], form.inputs)[0].shape
        axis = min(turn, len(base) - 1)
        shapes = [(*base[:axis], size, *base[axis + 1 :]) for size in _UNLIKE_SIZES]
        kinds: dict[str, Sequence[Shape]] = {"sizes": shapes, "sizes-41": (shapes * 6)[1:42], "shapes": _UNLIKE_SHAPES}
        for kind, members in kinds.items():
            unlike = _with_members(subject, form, lists, members)
            if subject.harness.accepts(unlike):
                yield _case(subject, f"unlike-{kind}{suffix}", unlike)
                inplace = runs_in_place(subject, unlike)
                yield _case(subject, f"unlike-{kind}{suffix}-two-cores", unlike, core_count=2, inplace=inplace)
            elif turn == 0:
                yield from subject.instead(f"unlike-{kind}{suffix}", unlike)
        for name in lists[1:] if turn == 0 else ():
            members = [(*each.shape[:-1], 1) for each in members_of(name, form.inputs)]
            yield from subject.checked(f"broadcast-{name}", with_lists(form, {name: members}))


def _with_members(subject: Subject, form: Form, lists: Sequence[str], members: Sequence[Shape]) -> Form:
    """Where they must, the other inputs follow the number of members, and lose the axes in which those differ."""
    like = members_of(lists[0], form.inputs)[0].shape
    setting = replace(Setting.of(subject.spec, form), members=len(members))
    counted = subject.solve(Wish.like(like), setting, move_attrs=False) if _tensors(subject) else None
    forms = [with_lists(each, dict.fromkeys(lists, members)) for each in (form, counted or form)]
    beside = [name for name in _tensors(subject) if form.inputs[name].shape == like]
    forms += [reshaped(forms[-1], dict.fromkeys(beside, shape)) for shape in (like[-1:], ())]
    return next(filter(subject.harness.accepts, forms), forms[0])


def _tensors(subject: Subject) -> list[str]:
    """The inputs beside the lists that may have several elements."""
    inputs = subject.spec.inputs
    return [name for name in subject.form.inputs if name in inputs and not is_single(inputs[name])]


def _broadcast_cases(subject: Subject) -> Iterator[Case]:
    """Each member of a second list broadcasts in a way of its own, and so does a tensor, where that is valid."""
    for kind, (shape, cores) in _BROADCASTS.items():
        _, form = next(_forms(subject, 4, shape), ("", subject.form))
        for name in owners(form.inputs)[1:]:
            own = {key: info.shape for key, info in form.inputs.items() if owner(key) == name and len(info.shape) > 1}
            for turn in range(1 if subject.spec.inputs[name].list else 3) if own else ():
                shapes = {key: _broadcasting(each, turn + at) for at, (key, each) in enumerate(own.items())}
                if subject.harness.accepts(changed := reshaped(form, shapes)):
                    yield _case(subject, f"list-broadcast-{kind}-{name}-{turn + 1}", changed, core_count=cores)


def _broadcasting(shape: Shape, way: int) -> Shape:
    return (shape[-1:], (*shape[:-1], 1), (1,), (2, *shape))[way % 4]


def refusal_cases(subject: Subject) -> Iterator[Case]:
    harness, form = subject.harness, subject.form
    arguments = harness.placeholders(form)
    for name in _lists(subject):
        members = members_of(name, arguments)
        wrong = {"null-member": [*members[:-1], None], "null-first-member": [None, *members[1:]], "no-members": []}
        for how, changed in {"fewer-members": members[:-1], "more-members": [*members, members[-1]]}.items():
            other = with_lists(form, {name: [member.shape for member in changed]})
            if changed and (name not in subject.spec.inputs or not harness.accepts(other)):
                wrong[how] = changed
        for how, changed in wrong.items():
            refusal = Refusal(
                f"{subject.label}/{how}-{name}",
                f"{form}; {name} with {how.replace('-', ' ')}",
                arguments | {name: sim.TensorList(changed)},
            )
            yield replace(refusal, status=NULL_POINTER) if how.startswith("null") else refusal
