"""The options that describe one call, without data: `--shape`, `--dtype`, `--attr`, `--ends`, `--ranks` and `--soc`."""

import argparse
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from opgen.dtypes import DTYPE_NAMES, DType
from opgen.errors import UsageError
from opgen.formula.operator import Operator
from opgen.hardware.socs import Family
from opgen.spec.model import Attr, Spec
from opgen.spec.problems import suggestion
from opgen.spec.signatures import Signature
from opgen.verify.forms import Form, Shape, predict
from opgen.verify.golden import groups_input
from opgen.verify.sizes import form_with_shapes

_MOST_MEMBERS = 1 << 16
_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def add_call_options(parser: argparse.ArgumentParser) -> None:
    def add(option: str, metavar: str, text: str) -> None:
        parser.add_argument(option, action="append", default=[], metavar=metavar, help=text)

    add(
        "--shape",
        "x=8,1000",
        "an input's shape; x= is rank 0 and x=none absent. The others follow the largest. "
        "For a list, repeat the option for each member, or write x=8,1000*40 for 40 alike.",
    )
    add("--dtype", "T=float16", "a type variable's dtype (default: that of the first signature that fits)")
    add("--attr", "NAME=VALUE", "an attr's value; a list is written 1,2,3")
    parser.add_argument("--ends", metavar="10,64,100", help="where the groups end (default: they are of equal size)")
    parser.add_argument("--ranks", type=int, default=0, metavar="N", help="the size of the group (default: the least)")
    parser.add_argument("--soc", help="a chip or a family (default: the spec's first)")


def describes_call(arguments: argparse.Namespace) -> bool:
    return bool(arguments.shape or arguments.dtype or arguments.attr or arguments.ranks) or arguments.ends is not None


def read_call(arguments: argparse.Namespace, operator: Operator, family: Family) -> Form:
    """The call that the options describe. Raises `UsageError` if the operator would refuse it."""
    spec = operator.spec
    attrs = _attrs(spec, arguments.attr)
    shapes = _shapes(spec, arguments.shape)
    if spec.inputs and not any(shape is not None for shape in shapes.values()):
        raise UsageError(f"give the shape of an input, as in --shape {next(iter(spec.inputs))}=8,1000")
    signature = read_signature(arguments, operator, family)
    ends = None if arguments.ends is None else _ends(spec, arguments.ends)
    shapes |= {} if ends is None else {groups_input(spec): (len(ends),)}
    form = replace(form_with_shapes(spec, signature, attrs, shapes), ends=ends, ranks=arguments.ranks)
    predict(operator, family, form)
    return form


def read_signature(arguments: argparse.Namespace, operator: Operator, family: Family) -> Signature:
    spec = operator.spec
    bound = {name: _dtype(text) for name, text in _pairs("--dtype", arguments.dtype, spec.dtypes).items()}
    for name, value in _attrs(spec, arguments.attr).items():
        if (variable := spec.attrs[name].of) and bound.setdefault(variable, value) is not value:
            raise UsageError(f"--attr {name}={value} contradicts --dtype {variable}={bound[variable]}")
    return _signature(operator, family, bound)


def _attrs(spec: Spec, texts: Sequence[str]) -> dict[str, Any]:
    passed = {name: attr for name, attr in spec.attrs.items() if attr.value is None}
    return {name: _attr(name, passed[name], text) for name, text in _pairs("--attr", texts, passed).items()}


def _pairs(option: str, texts: Sequence[str], known: Collection[str]) -> dict[str, str]:
    """Reads `name=value`. A bare value is for the first name."""
    pairs: dict[str, str] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals and known and option != "--attr":
            name, value = next(iter(known)), text
        name = name.strip()
        if name not in known or not (equals or value):
            hint = suggestion(name, known) if name not in known else ""
            raise UsageError(f"{option} {text}: expected NAME=VALUE, with a name from [{', '.join(known)}]{hint}")
        if name in pairs:
            raise UsageError(f"{option} gives '{name}' twice")
        pairs[name] = value.strip()
    return pairs


def _items(text: str) -> list[str]:
    return [item for item in re.split(r"[,\s]+", text.strip("[]()")) if item]


def _shapes(spec: Spec, texts: Sequence[str]) -> dict[str, Any]:
    """For each input that is named: a shape, a list's shapes, or None."""
    shapes: dict[str, Any] = {}
    for name, text in (pair for each in texts for pair in _pairs("--shape", [each], spec.inputs).items()):
        is_list = spec.inputs[name].list
        dims, star, count = text.partition("*") if is_list else (text, "", "")
        shape = _shape(name, dims.strip())
        if name in shapes and not (is_list and shapes[name] and shape is not None):
            raise UsageError(f"--shape gives '{name}' twice")
        if star and not (count.strip().isdecimal() and 1 <= int(count) <= _MOST_MEMBERS):
            raise UsageError(f"--shape {name}={text}: expected a number of members from 1 to {_MOST_MEMBERS} after *")
        shapes[name] = shapes.get(name, []) + [shape] * int(count or 1) if is_list and shape is not None else shape
    return shapes


def _shape(name: str, text: str) -> Shape | None:
    if text.lower() == "none":
        return None
    dims = _items(text.replace("x", ","))
    if not all(dim.isdecimal() for dim in dims):
        raise UsageError(f"--shape {name}={text}: expected integers of 0 or more, as in {name}=8,1000")
    shape = tuple(map(int, dims))
    if math.prod(max(dim, 1) for dim in shape) >= 1 << 58:
        raise UsageError(f"--shape {name}={text}: no address space holds so many elements")
    return shape


def _ends(spec: Spec, text: str) -> tuple[int, ...]:
    if not groups_input(spec):
        raise UsageError(f"--ends: {spec.name} has no groups")
    if not all(item.isdecimal() for item in _items(text)):
        raise UsageError(f"--ends {text}: expected integers of 0 or more, as in 10,64,100")
    return tuple(map(int, _items(text)))


def _dtype(text: str) -> DType:
    if text.lower() not in DTYPE_NAMES:
        raise UsageError(f"unknown dtype '{text}'{suggestion(text, DTYPE_NAMES)}")
    return DTYPE_NAMES[text.lower()]


def _attr(name: str, attr: Attr, text: str) -> Any:
    try:
        match attr.type:
            case "float":
                return float(text)
            case "int":
                return int(text)
            case "bool":
                return _TRUTH[text.lower()]
            case "str":
                return text
            case "ints":
                return tuple(map(int, _items(text)))
            case "floats":
                return tuple(map(float, _items(text)))
            case "dtype":
                return _dtype(text)
    except (KeyError, ValueError):
        raise UsageError(f"--attr {name}={text}: expected a value of type {attr.type}") from None


def _signature(operator: Operator, family: Family, bound: dict[str, DType]) -> Signature:
    served = operator.support[family.name]
    fitting = [signature for signature in served if bound.items() <= dict(signature.bindings).items()]
    if not fitting:
        raise UsageError(
            f"{operator.spec.name} does not take {Signature(tuple(bound.items()))} on {family.name}; "
            f"it takes {'; '.join(map(str, served))}"
        )
    defaults = {attr.of: attr.default for attr in operator.spec.attrs.values() if attr.of}
    return max(fitting, key=lambda signature: len(defaults.items() & dict(signature.bindings).items()))
