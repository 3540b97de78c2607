"""The keys of each attr suit its type, and no two attrs claim the same thing."""

from collections.abc import Iterator

from opgen.dtypes import DType
from opgen.spec.checks.dtypes import outside_choices
from opgen.spec.checks.names import repeats
from opgen.spec.model import Attr, AttrValue, Spec
from opgen.spec.problems import KeyPath, Place, Problem, unknown


def check(spec: Spec) -> Iterator[Problem]:
    claims: dict[tuple[str, object], str] = {}
    for name, attr in spec.attrs.items():
        yield from _keys(spec, name, attr)
        if attr.default is not None:
            yield from unacceptable(spec, attr, attr.default, ("attrs", name, "default"))
        for key, claim in (("of", attr.of), ("input", attr.input)):
            if claim is not None and (first := claims.setdefault((key, claim), name)) != name:
                message = f"'{name}' and '{first}' both have '{key}: {claim}'"
                yield Problem(Place(("attrs", name, key)), message, Place(("attrs", first, key)))


def unacceptable(spec: Spec, attr: Attr, value: AttrValue, path: KeyPath) -> Iterator[Problem]:
    """A problem if a value of the right type is not among an attr's choices."""
    if attr.type == "str" and attr.choices and value not in attr.choices:
        yield Problem(Place(path), unknown("choice", str(value), attr.choices))
    if isinstance(value, DType) and attr.of is not None and attr.of in spec.dtypes:
        yield from outside_choices(spec, attr.of, value, path)


def _keys(spec: Spec, name: str, attr: Attr) -> Iterator[Problem]:
    def at(key: str, on_key: bool = False) -> Place:
        return Place(("attrs", name, key), on_key=on_key)

    for key, owner, present in (("choices", "str", bool(attr.choices)), ("of", "dtype", attr.of is not None)):
        if present and attr.type != owner:
            yield Problem(at(key, on_key=True), f"only a {owner} attr can have '{key}'", at("type"))
        elif attr.type == owner and not present:
            yield Problem(at("type"), f"a {owner} attr needs '{key}'")
    yield from repeats(("attrs", name, "choices"), attr.choices)
    if any("\0" in choice for choice in attr.choices):
        yield Problem(at("choices"), "a choice is a C string, so it cannot hold a NUL character")
    if attr.type == "dtype" and attr.of is not None and attr.of not in spec.dtypes:
        yield Problem(at("of"), unknown("type variable", attr.of, spec.dtypes))
    if attr.value is not None and attr.default is not None:
        message = "an attr that 'value' derives cannot have a default"
        yield Problem(at("default", on_key=True), message, at("value", on_key=True))
    if attr.input is not None:
        count = len(spec.inputs) + sum(other.input is not None for other in spec.attrs.values())
        if attr.type in ("str", "dtype"):
            yield Problem(at("input", on_key=True), f"a {attr.type} attr cannot be a constant tensor", at("type"))
        elif attr.input >= count:
            yield Problem(at("input"), f"that makes {count} inputs, so the last position is {count - 1}")
