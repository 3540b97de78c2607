"""The `tests` section speaks of inputs, attrs and dtypes that the operator has."""

from collections.abc import Iterator

from opgen.dtypes import DType
from opgen.spec.checks.attrs import unacceptable
from opgen.spec.checks.dtypes import outside_choices
from opgen.spec.model import Case, Spec
from opgen.spec.problems import KeyPath, Place, Problem, unknown
from opgen.spec.signatures import signatures
from opgen.spec.values import attr_value


def check(spec: Spec) -> Iterator[Problem]:
    for name in spec.tests.ranges:
        if name not in spec.inputs:
            yield Problem(Place(("tests", "ranges", name), on_key=True), unknown("input", name, spec.inputs))
    yield from _distinct(spec)
    named: dict[str, int] = {}
    for position, case in enumerate(spec.tests.cases):
        path = ("tests", "cases", position)
        if case.name and (first := named.setdefault(case.name, position)) != position:
            other = Place(("tests", "cases", first, "name"))
            yield Problem(Place((*path, "name")), f"two cases are named '{case.name}'", other)
        yield from _shapes(spec, case, (*path, "shapes"))
        yield from _values(spec, case, (*path, "values"))
        yield from _dtypes(spec, case, (*path, "dtypes"))
        yield from _attrs(spec, case, (*path, "attrs"))


def _distinct(spec: Spec) -> Iterator[Problem]:
    for position, name in enumerate(spec.tests.distinct):
        place = Place(("tests", "distinct", position))
        if name not in spec.inputs:
            yield Problem(place, unknown("input", name, spec.inputs))
            continue
        tensor = spec.inputs[name]
        if isinstance(tensor.dtype, DType):
            dtypes: tuple[DType, ...] = (tensor.dtype,)
        else:
            dtypes = spec.dtypes[tensor.dtype].choices if tensor.dtype in spec.dtypes else ()
        if others := [dtype for dtype in dtypes if not dtype.is_integer]:
            declared = Place(("inputs", name, "dtype"))
            yield Problem(place, f"'distinct' is for integer inputs, and '{name}' can be {others[0]}", declared)
        elif tensor.list or tensor.scalar or tensor.groups_key:
            kind = "a list" if tensor.list else "a scalar" if tensor.scalar else f"group {tensor.groups_key}"
            yield Problem(place, f"'distinct' is for plain tensors, and '{name}' is {kind}")


def _shapes(spec: Spec, case: Case, path: KeyPath) -> Iterator[Problem]:
    for name, shape in case.shapes.items():
        place = Place((*path, name))
        if name not in spec.inputs:
            yield Problem(Place(place.path, on_key=True), unknown("input", name, spec.inputs))
        elif shape is None:
            if not spec.inputs[name].optional:
                yield Problem(place, f"'{name}' is not optional, so it cannot be absent")
            elif name in case.values:
                yield Problem(place, f"'{name}' is absent but has values", Place((*path[:-1], "values", name)))
        elif spec.inputs[name].list != (bool(shape) and isinstance(shape[0], tuple)):
            wanted = "a list of shapes, such as [[2, 3], [4]]" if spec.inputs[name].list else "one shape"
            yield Problem(place, f"'{name}' needs {wanted}")
        elif spec.inputs[name].scalar and shape:
            yield Problem(place, f"'{name}' is a scalar, so its shape is []")


def _values(spec: Spec, case: Case, path: KeyPath) -> Iterator[Problem]:
    for name, elements in case.values.items():
        place = Place((*path, name))
        if name not in spec.inputs:
            yield Problem(Place(place.path, on_key=True), unknown("input", name, spec.inputs))
        elif spec.inputs[name].list and not (isinstance(elements, tuple) and elements):
            yield Problem(place, f"'{name}' is a list, so it needs the values of each member")
        elif None in map(_shape_of, elements if spec.inputs[name].list else [elements]):
            yield Problem(place, f"the rows of '{name}' differ in length")


def _shape_of(elements: object) -> tuple[int, ...] | None:
    """The shape of nested tuples, or None if they are ragged."""
    if not isinstance(elements, tuple):
        return ()
    first, *others = {_shape_of(row) for row in elements} or {()}
    return None if first is None or others else (len(elements), *first)


def _dtypes(spec: Spec, case: Case, path: KeyPath) -> Iterator[Problem]:
    problems = []
    for name, dtype in case.dtypes.items():
        if name not in spec.dtypes:
            problems.append(Problem(Place((*path, name), on_key=True), unknown("type variable", name, spec.dtypes)))
        else:
            problems += outside_choices(spec, name, dtype, (*path, name))
    yield from problems
    if problems or not case.dtypes or not spec.signatures:
        return
    if not any(set(case.dtypes.items()) <= set(signature.bindings) for signature in signatures(spec)):
        yield Problem(Place(path), "no signature has these dtypes", Place(("signatures",), on_key=True))


def _attrs(spec: Spec, case: Case, path: KeyPath) -> Iterator[Problem]:
    settable = {name: attr for name, attr in spec.attrs.items() if attr.value is None}
    for name, written in case.attrs.items():
        if name not in settable:
            message = f"'{name}' is derived by its 'value'" if name in spec.attrs else unknown("attr", name, settable)
            yield Problem(Place((*path, name), on_key=True), message)
            continue
        try:
            value = attr_value(settable[name].type, written)
        except ValueError as error:
            yield Problem(Place((*path, name)), str(error))
        else:
            yield from unacceptable(spec, settable[name], value, (*path, name))
    for name, attr in settable.items():
        if attr.default is None and attr.type != "dtype" and name not in case.attrs:
            message = f"this case needs a value for '{name}', which has no default"
            yield Problem(Place(path), message, Place(("attrs", name), on_key=True))
