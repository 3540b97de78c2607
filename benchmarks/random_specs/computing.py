"""Lines that compute: elementwise work, reductions and branches."""

import ast
import re

from benchmarks.random_specs.draft import HOST_NUMBERS, Draft, Kind, Unfit, Value
from benchmarks.random_specs.examples import members

_FUNCTIONS = """abs sign floor ceil trunc round sqrt rsqrt exp expm1 log log2 log10 log1p sin cos tan arcsin arccos
arctan sinh cosh tanh arcsinh arccosh arctanh erf erfc sigmoid""".split()  # noqa: SIM905
_COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]

# In a form, F, I and B stand for a float, an integer and a bool tensor, and f and i for the same or a host number.
_COMMON = ["{T} + {t}", "{t} - {T}", "{T} * {t}", "{T} + {T}", "{T} - {T}", "{T} * {T}", "-{T}", "abs({T})"]
_CHOOSING = ["minimum({T}, {t})", "maximum({t}, {T})", "clip({T}, {t}, {t})", "where({B}, {T}, {t})"]
_CHOOSING += ["where({B}, {t}, {T})", "where({T} > {t}, {T}, {t})"]
_RARE = ["{T} // {t}", "{T} % {t}", "fmod({T}, {t})", "{T} ** 2", "{T} ** 3", "{T} ** {t}", "sign({T})"]


def _of(kind: Kind, forms: list[str]) -> list[str]:
    return [form.replace("{T}", f"{{{kind}}}").replace("{t}", f"{{{kind.lower()}}}") for form in forms]


# The result's kind, a weight, and forms.
_FORMS: list[tuple[Kind, float, list[str]]] = [
    ("F", 8, [*_of("F", _COMMON), "{F} / {f}", "{f} / {F}", "{F} * {f} + {f}"]),
    ("F", 2, _of("F", _CHOOSING)),
    ("F", 1, _of("F", _RARE)),
    ("F", 2, [f"{function}({{F}})" for function in _FUNCTIONS] + ["arctan2({F}, {f})"]),
    ("F", 1, ["relu({F})", "silu({F})", "softplus({F})", "gelu({F})", 'gelu({F}, approximate="tanh")']),
    ("F", 2, ["{I} * {F}", "{I} / {i}", "{B} * {F}", "cast({F}, float16)", "cast({I}, float32)", "where({B}, 1.5, p)"]),
    ("I", 5, _of("I", _COMMON)),
    ("I", 2, _of("I", _CHOOSING)),
    ("I", 1, _of("I", _RARE)),
    ("I", 2, ["{I} & {i}", "{I} | {i}", "{I} ^ {i}", "~{I}", "{I} << {i}", "{I} >> {i}"]),
    ("I", 1, ["cast({F}, int32)", "cast({F}, int8)", "cast({I}, int16)", "cast({I}, uint8)", "cast({I}, int64)"]),
    ("I", 0.5, ["{B} + {I}", "where({B}, 3, n)"]),
    ("B", 1, [f"{{F}} {comparison} {{f}}" for comparison in _COMPARISONS]),
    ("B", 1, [f"{{I}} {comparison} {{i}}" for comparison in _COMPARISONS]),
    ("B", 1, ["{B} & {B}", "{B} | {B}", "{B} ^ {B}", "~{B}", "{B} == {B}", "where({B}, {B}, {B})"]),
    ("B", 0.3, ["isnan({F})", "isinf({F})", "isfinite({F})", "signbit({F})", "cast({F}, bool)"]),
]
# For each kind of operand: the result's kind, and the call up to its axes.
_REDUCTIONS = {
    "F": [
        *(("F", f"{name}({{}}") for name in ("sum", "sum", "sum", "mean", "mean", "max", "max", "min")),
        *[("F", "prod(clip({}, -1.25, 1.25)"), ("I", "argmax({}"), ("I", "argmin({}"), ("I", "sum({} > 0")],
    ],
    "I": [
        *(("I", f"{name}({{}}") for name in ("sum", "sum", "max", "min", "prod", "argmax", "argmin")),
        ("F", "mean({}"),
    ],
    "B": [("B", "any({}"), ("B", "all({}"), ("I", "sum({}")],
}
_NAMED = ("softmax", "log_softmax", "logsumexp", "var", "std")


def reduces(call: ast.Call) -> bool:
    plain = (text.partition("(")[0] for forms in _REDUCTIONS.values() for _, text in forms)
    return ast.unparse(call.func) in (*plain, *_NAMED)


def elementwise(draft: Draft, value: Value | None = None) -> Value:
    value = value or draft.pick()
    own = f"{{{value.kind}}}"
    groups = [(kind, weight, [form for form in forms if own in form]) for kind, weight, forms in _FORMS]
    kind, _, forms = draft.random.choices(groups, [weight * bool(forms) for _, weight, forms in groups])[0]
    operands = [str(value)]

    def operand(place: re.Match[str]) -> str:
        if place[1].islower() and draft.chance(0.5):
            return draft.random.choice(HOST_NUMBERS[place[1].upper()])
        operands.append(draft.partner(value, place[1].upper()))
        return operands[-1]

    text = re.sub(r"\{(\w)\}", operand, draft.random.choice(forms).replace(own, str(value), 1))
    return draft.add(kind, text, f"broadcast({', '.join(operands)})")


def _axes(draft: Draft, value: Value) -> str:
    if draft.chance(0.65):
        return draft.axis(value)
    if draft.chance(0.3, "attr axes"):
        draft.features.add("attr axes")
        return draft.attr("axes", "ints", lambda shape: draft.some_axes(len(shape)), value)
    ranges = [f"range(1, {value}.ndim)", f"range({value}.ndim - 1)"]
    return draft.random.choice(["None", *ranges, *[str(tuple(draft.some_axes(draft.rank(value))))] * 2])


def reduction(draft: Draft, value: Value | None = None, axes: str = "") -> None:
    value = value or draft.pick()
    kind, call = draft.random.choice(_REDUCTIONS[value.kind])
    if not axes:
        axes = (draft.axis(value) if draft.chance(0.9) else "None") if call.startswith("arg") else _axes(draft, value)
    _reduce(draft, value, kind, call.format(value), axes)


def named_reduction(draft: Draft) -> None:
    value = draft.pick("FFI" if draft.chance(0.1) else "F")
    name, axes = draft.random.choice(_NAMED), _axes(draft, value)
    if name.endswith("softmax"):
        draft.add("F", f"{name}({value}, axis={axes})", f"along({value}, {axes})")
    else:
        correction = "" if name == "logsumexp" else draft.random.choice(["", "", ", correction=1", ", correction=n"])
        _reduce(draft, value, "F", f"{name}({value}", axes, correction)


def _reduce(draft: Draft, value: Value, kind: Kind, call: str, axes: str, more: str = "") -> None:
    """Often the result then meets what it came from, as in a norm."""
    keeps = draft.random.choice(["True", "True", "True", "False", "False", "False", "flag"])
    needs_element = call.startswith(("max", "min", "arg"))
    if needs_element and draft.in_loop:  # an empty group is no error, but an axis that is empty in every group may be
        for example, shapes in zip(draft.examples, draft.shapes(value), strict=True):
            example.is_valid &= shapes is None or any(0 not in shape for shape in members(shapes))
        needs_element = False
    text = f"{call}, axis={axes}{f', keepdims={keeps}' * (keeps != 'False')}{more})"
    text = f"cast({text}, int32)" if kind == "I" and draft.chance(0.3) else text
    result = draft.add(kind, text, f"reduced({value}, {axes}, {keeps}, {needs_element})")
    like = f"broadcast({value}, {result})"
    if draft.chance(0.55) and draft.fits(like):
        kinds = value.kind + kind
        operator = draft.random.choice({"BB": "^&", "FF": "--*/"}.get(kinds, "+*"))
        draft.add("F" if "F" in kinds else "I" if "I" in kinds else "B", f"{value} {operator} {result}", like)


def branch(draft: Draft) -> None:
    """The two sides may differ in shape."""
    value, kinds = draft.pick(), ["flag", "not flag", 'mode == "b"', 'mode != "a"', "n > 3", "p > 1"]
    first = next(iter(draft.inputs))
    if not draft.inputs[first].get("list"):
        kinds += [f"{first}.size > 1000", f"{first}.shape[-1] % 2 == 0"]
    condition = draft.random.choice(kinds)
    other = draft.other(value.kind, lambda other: f"{value} if {condition} else {other}", value)
    if other is None and draft.chance(0.7):
        raise Unfit
    draft.add(value.kind, f"{value} if {condition} else {other or draft.random.choice(HOST_NUMBERS[value.kind])}")


def optional_input(draft: Draft) -> None:
    value = draft.pick()
    given = draft.operand_for(str(value), value.kind, value.outer, optional=True)
    operator = "^" if value.kind == "B" else draft.random.choice("+*")
    absent = f"{value} if {given} is None else"
    draft.add(value.kind, f"{absent} {value} {operator} {given}", f"{absent} broadcast({value}, {given})")


def all_reduce(draft: Draft) -> None:
    value = draft.pick("F")
    draft.add("F", f"all_reduce({value})", str(value))
