"""Random specs, elementwise or with reductions, that have `require`, attrs and branches. Each can draw valid calls."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import Any

Shapes = dict[str, tuple[int, ...]]

# Many are defined on part of the line only, or are flat on most of it: those are what hides a wrong kernel.
_UNARY = (
    *(f"{name}({{a}})" for name in ("log", "sqrt", "rsqrt", "log1p", "arccos", "arctanh", "exp", "tanh", "sigmoid")),
    *(f"{name}({{a}})" for name in ("abs", "erf", "floor", "round", "sign", "cos")),
    "clip({a}, 0, 6)",
    "clip({a}, -0.25, 0.25)",
    "maximum({a}, 0)",
    "minimum({a}, -3)",
    "{a} * {a}",
    "{a} * alpha + 1",
    "{a} / n",
    "{a} - n",
)
_BINARY = (
    *(f"{{a}} {operator} {{b}}" for operator in "+-*/"),
    "maximum({a}, {b})",
    "minimum({a}, {b})",
    "{a} * log({a} / {b})",
    "{a} * alpha + {b}",
    "sqrt({a} - {b})",
    "where({a} > {b}, {a}, {b} * 0.5)",
    "where({a} > 20, {a}, {b} + 1)",
    "where({a} <= alpha, {a} * 2, {b})",
)
_CONDITIONS = ("flag", "not flag", 'mode == "b"', 'mode != "a"', "n > 4", "alpha == 1", "{H} > 256", "{H} % 2 == 0")
_REDUCTIONS = {
    "float": (
        *(f"{name}({{a}}, {{axes}})" for name in ("sum", "sum", "mean", "max", "min", "prod")),
        "sum({a} * {b}, {axes})",
        "max(abs({a}), {axes})",
        "mean({a} * {a}, {axes})",
    ),
    "bool": ("any({a} > 3, {axes})", "all({a} < {b}, {axes})", "any({a} == {b}, {axes})", "all({a} > -4, {axes})"),
    "index": ("argmax({a}, {axes})", "argmin({a}, {axes})"),
}
_USES = {
    "float": ("{a} - {r}", "{a} / {r}", "{a} * {r} + 1", "exp({a} - {r})"),
    "bool": ("where({r}, {a}, {a} * 2 + 1)",),
}
_ATTRS = {
    "alpha": {"type": "float", "default": 0.5},
    "n": {"type": "int", "default": 2},
    "flag": {"type": "bool", "default": False},
    "mode": {"type": "str", "choices": ["a", "b", "c"], "default": "a"},
}
ATTR_VALUES: dict[str, tuple[Any, ...]] = {
    "alpha": (0.0, 1.0, -1.0, 0.5, 2.0),
    "n": tuple(range(-2, 9)),
    "flag": (False, True),
    "mode": ("a", "b", "c"),
    "axis": (-1, 0, 1, -2),
}
_MOST_ELEMENTS = 400_000


@dataclass
class RandomSpec:
    document: dict[str, Any]
    family: str
    dims: dict[str, str] = field(default_factory=dict)  # for each size, how the formula spells it
    multiple: int = 1  # of the last axis

    def draw_call(self, random: Random) -> tuple[Shapes, dict[str, Any]]:
        """The shapes and attrs of a call, most often a valid one. It knows nothing of how `opgen test` chooses."""
        attrs = {name: random.choice(ATTR_VALUES[name]) for name in self.document["attrs"]}
        while True:
            sizes = {name: int(math.exp(random.uniform(0, math.log(100_000)))) for name in self.dims}
            sizes |= {name: random.randint(1, 6) for name in random.sample(list(sizes), len(sizes) - 2)}
            unit = self.multiple * (max(attrs["n"], 1) if "H % n == 0" in self.document["require"] else 1)
            sizes["H"] = -(-sizes["H"] // unit) * unit
            if math.prod(sizes.values()) <= _MOST_ELEMENTS:
                break
        whole = tuple(sizes.values())
        shapes = {"x": whole, "z": whole, "w": whole[-1:], "bias": whole[-1:], "s": (*whole[:-1], 1)}
        present = [name for name in self.document["inputs"] if name != "bias" or random.random() < 0.5]
        return {name: shapes[name] for name in present}, attrs


def random_spec(random: Random, family: str) -> RandomSpec:
    pattern = random.choice([["M", "H"], ["M", "H"], ["...", "H"], ["B", "S", "H"], None])
    spec = RandomSpec(
        {"spec": 1, "name": "Mutated", "socs": [random.choice(["ascend910b"] * 4 + ["ascend950"])]}, family
    )
    names = [each for each in pattern or () if each != "..."]
    spec.dims = {name: name for name in names} if len(names) > 1 else {"M": "x.shape[0]", "H": "x.shape[-1]"}
    document, width = spec.document, spec.dims["H"]
    dtypes = random.sample(["float32", "float16", "bfloat16"], random.choice([1, 1, 1, 2]))
    document["dtypes"] = {"T": {"aicpu": ["float64"]} if random.random() < 0.08 else dtypes}

    patterns = {"x": pattern, "z": pattern}
    if pattern:
        patterns |= {"w": ["H"], "s": [*pattern[:-1], 1], "bias": ["H"]}
    used = ["x", *random.sample(list(patterns)[1:], min(random.randint(0, 2), len(patterns) - 1))]
    document["inputs"] = {name: {"dtype": "T"} | ({"shape": list(patterns[name])} if pattern else {}) for name in used}
    if "bias" in used:
        document["inputs"]["bias"]["optional"] = True
    document["attrs"] = {name: dict(attr) for name, attr in _ATTRS.items()}

    document["require"] = random.sample(["alpha >= 0", "n >= 1", "n != 0", f"{width} >= 4", f"{width} <= 16384"], 2)
    if random.random() < 0.5:
        spec.multiple = random.choice([2, 8, 16, 48, 128])
        document["require"].append(f"{width} % {spec.multiple} == 0")
    elif pattern and random.random() < 0.3:
        document["require"] += ["n > 0", "H % n == 0"]
    if not pattern:
        document["require"].insert(0, "x.ndim >= 2")
    document["require"] = list(dict.fromkeys(document["require"]))

    writer = _Writer(random, width, [name for name in used if name not in ("x", "bias")])
    for _ in range(random.randint(1, 2) if family == "rows" else random.randint(2, 4)):
        writer.add_elementwise()
    while writer.unread:
        writer.assign(f"{writer.latest} {random.choice('+*')} {writer.unread.pop()}")
    if "bias" in used:
        writer.assign(f"{writer.latest} if bias is None else {writer.latest} + bias")
    document["outputs"] = _reduce(spec, writer, pattern) if family == "rows" else writer.output("y", "T")
    document["compute"] = "\n".join(writer.lines) + "\n"
    return spec


class _Writer:
    def __init__(self, random: Random, width: str, others: list[str]) -> None:
        self.random, self.width, self.unread = random, width, others
        self.values, self.latest, self.lines = ["x"], "x", list[str]()

    def assign(self, expression: str) -> None:
        self.latest = f"v{len(self.lines)}"
        self.values.append(self.latest)
        self.lines.append(f"{self.latest} = {expression}")

    def fill(self, form: str, **more: str) -> str:
        other = self.unread.pop() if self.unread and "{b}" in form else self.random.choice(self.values[:-1] or ["0.75"])
        return form.format(a=self.latest, b=other, **more)

    def add_elementwise(self) -> None:
        def expression() -> str:
            return self.fill(self.random.choice(self.random.choice([_UNARY, _BINARY])))

        condition = self.random.choice(_CONDITIONS).format(H=self.width)
        self.assign(
            f"{expression()} if {condition} else {expression()}" if self.random.random() < 0.4 else expression()
        )

    def output(self, name: str, dtype: str, value: str = "") -> dict[str, str]:
        self.lines.append(f"{name} = {value or self.latest}")
        return {name: dtype}


def _reduce(spec: RandomSpec, writer: _Writer, pattern: list[str] | None) -> dict[str, str]:
    random, axis = writer.random, writer.random.choice(["-1", "-1", "-1", "0", "axis"])
    if axis == "axis":
        spec.document["attrs"]["axis"] = {"type": "int", "default": -1}
    elif pattern and spec.multiple >= 8 and random.random() < 0.5:
        groups = f"(*x.shape[:-1], H // {spec.multiple}, {spec.multiple})"
        writer.assign(f"reshape({writer.latest}, {groups})")
        writer.values, axis = [writer.latest], "-1"
    outputs: dict[str, str] = {}
    for number in range(2):
        kind = random.choice(["float"] * 5 + ["bool"] * 2 + ["index"])
        reduced = writer.fill(random.choice(_REDUCTIONS[kind]), axes=f"axis={axis}, keepdims=True")
        writer.lines.append(f"r{number} = {reduced}")
        if kind == "index" or random.random() < 0.5:
            return outputs | writer.output("y", {"float": "T", "bool": "bool", "index": "int64"}[kind], f"r{number}")
        if kind == "float" and number == 0 and random.random() < 0.3:
            outputs |= writer.output("stat", "T", "r0")
        writer.assign(writer.fill(random.choice(_USES[kind]), r=f"r{number}"))
        if random.random() < 0.6:
            break
    return outputs | writer.output("y", "T")
