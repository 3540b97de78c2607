"""Draws a spec, with example calls, from a seed."""

import ast
import math
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import Any

from benchmarks.random_specs import computing, indexing, moving, neighbours
from benchmarks.random_specs.draft import Draft, Kind, Unfit, Value
from benchmarks.random_specs.examples import NAMES, ORDINARY, Example, Shapes, first_shape, names_in
from benchmarks.random_specs.loops import Loop
from benchmarks.random_specs.rounds import Rounds
from opgen.hardware.socs import FAMILIES

Move = Callable[[Draft], object]

# Each with its feature and its weight.
_MOVES: dict[Move, tuple[str, float]] = {
    computing.elementwise: ("elementwise", 5),
    computing.reduction: ("reductions", 3),
    computing.named_reduction: ("named reductions", 1),
    computing.branch: ("branches", 1.3),
    computing.optional_input: ("optional inputs", 0.6),
    computing.all_reduce: ("ranks", 3),
    moving.view: ("views", 6),
    moving.join: ("joins", 1.7),
    moving.assignment: ("assignments", 1.5),
    moving.list_of_pieces: ("lists", 0.4),
    moving.list_joined: ("lists", 2),
    indexing.counter: ("counters", 0.8),
    indexing.triangle: ("counters", 0.4),
    indexing.gather: ("gathers", 3),
    indexing.scatter: ("scatters", 2.5),
    indexing.search: ("searches", 0.4),
    neighbours.scan: ("scans", 1.2),
    neighbours.order: ("sorts", 1),
    neighbours.pad: ("pads", 0.8),
    neighbours.window: ("windows", 1.8),
}
_STRUCTURAL = (
    *("reductions", "named reductions", "views", "joins", "assignments", "lists", "groups", "ranks"),
    *("counters", "gathers", "scatters", "searches", "scans", "sorts", "pads", "windows", "rounds"),
)
FEATURES = (*_STRUCTURAL, "after groups", "branches", "optional inputs", "attr axes", "updates", "aicpu", "fp8")

_DTYPES = {
    "F": ["float32", "float32", "float16", "bfloat16"],
    "I": ["int32", "int32", "int64", "int64", "int8", "uint8", "int16"],
    "B": ["bool"],
}
_RARE_DTYPES = {"F": ["float64"], "I": ["uint16", "uint32"], "B": []}
_TRIES = 30


@dataclass(frozen=True)
class RandomSpec:
    document: dict[str, Any]  # it states the calls that numpy finds valid
    doubtful: list[dict[str, Any]]  # the other calls, which the golden most often refuses
    features: list[str]


def random_spec(seed: int, socs: Collection[str]) -> RandomSpec:
    """One with ranks or fp8 lists the 950 alone. For the 310P, it is elementwise."""
    random, without = Random(seed), set(_STRUCTURAL if "ascend310p" in socs else ())
    if "ascend950" not in socs:
        without |= {"ranks", "fp8"}
    while True:
        with suppress(Unfit):
            return _drawn(random, list(socs), set(without))


def _drawn(random: Random, socs: list[str], without: set[str]) -> RandomSpec:
    # Most specs lack the features that change a whole operator, and each lacks a few of the others.
    shares = {"lists": 0.35, "groups": 0.13, "ranks": 0.04, "fp8": 0.04, "aicpu": 0.25}
    without |= {feature for feature in FEATURES if random.random() > shares.get(feature, 0.85)}
    if random.random() < 0.06:
        without |= set(_STRUCTURAL)
    if {"ranks", "fp8"} - without:
        socs, without = ["ascend950"], without | {"aicpu"}
    (elements,) = random.choices([3_000, 6_000, 12_000, 60_000], [4, 4, 2, 1])
    draft = Draft(random, _dtypes(random, socs, without), without, 5 * elements)
    _first_input(draft, elements)
    lines = random.randint(2, 7)
    if "groups" in without:
        _grow(draft, lines)
    else:
        _grow(draft, random.choice([0, 0, 1, 2]))
        loop = Loop(draft)
        loop.read_rows(draft)
        _grow(draft, lines - 1, {loop.read_rows: ("groups", 1)})
        loop.close()
        draft.features.add("groups")
        _grow(draft, random.randint(1, 2) if "after groups" in draft.features else 0)
    if "ranks" not in without and "ranks" not in draft.features:
        raise Unfit
    _outputs(draft)
    return _finished(draft, socs)


def _dtypes(random: Random, socs: list[str], without: set[str]) -> dict[Kind, list[str]]:
    is_rare = "aicpu" not in without and random.random() < 0.15
    dtypes = {}
    for kind, usual in _DTYPES.items():
        listed = usual + _RARE_DTYPES[kind] * 3 * is_rare
        dtypes[kind] = random.choices(
            [each for each in listed if all(each in FAMILIES[soc].dtypes for soc in socs)], k=2
        )
    if "fp8" not in without:
        dtypes["F"][1] = random.choice(["float8_e4m3fn", "float8_e5m2"])
    return dtypes


def _first_input(draft: Draft, elements: int) -> None:
    random, has_groups = draft.random, "groups" not in draft.without
    draft.set_attr("p", {"type": "float"}, random.choices([0.3, 1.5, -2.0], k=len(NAMES)))
    draft.set_attr("n", {"type": "int"}, random.choices([1, 2, 5], k=len(NAMES)))
    draft.set_attr("flag", {"type": "bool"}, random.sample([False, False, True, True], 4) * 2)
    draft.set_attr("mode", {"type": "str", "choices": ["a", "b", "c"]}, random.sample("abbc", 4) * 2)

    units = random.choices([1, 1, 2, 2, 4, 6], k=random.choice([1, 2, 2, 2, 2, 3, 3, 3, 4]))
    has_run = not has_groups and draft.chance(0.25)
    shapes: list[Any] = [
        first_shape(random, name, [1] * (random.randint(0, 2) * has_run) + units, elements) for name in NAMES
    ]
    if has_groups:
        draft.declares = 1
    elif draft.chance(0.7, "lists"):
        shapes = moving.as_list(draft, shapes)
    first = draft.new_input(random.choice("FFFFFFIIB"), shapes)
    draft.first_dims = list(draft.dims)
    if not draft.fits(str(first)):
        raise Unfit


def _grow(draft: Draft, lines: int, more: dict[Move, tuple[str, float]] | None = None) -> None:
    left_out = {*draft.without, *(["lists", "ranks"] if draft.in_loop or draft.in_rounds else [])}
    moves = _MOVES | (more or {}) | ({} if draft.in_rounds else {_rounds: ("rounds", 1)})
    moves = {move: each for move, each in moves.items() if each[0] not in left_out}
    for _ in range(_TRIES if lines else 0):
        (move,) = draft.random.choices(list(moves), [weight for _, weight in moves.values()])
        if draft.attempt(move):
            draft.features.add(moves[move][0])
            if not (lines := lines - 1):
                return


def _rounds(draft: Draft) -> None:
    rounds = Rounds(draft)
    _grow(draft, draft.random.randint(1, 3), {rounds.read_item: ("rounds", 8)})
    rounds.close()


def _outputs(draft: Draft) -> None:
    """Each value that nothing reads is one, so that no line is dead."""
    updates: dict[str, str] = {}
    if draft.chance(0.3, "updates"):
        any(draft.attempt(lambda _: _update(draft, updates)) for _ in range(4))
    computed = [value for value in draft.values if value.name not in draft.inputs and value.outer != "groups"]
    extra = [draft.random.choice(computed)] if computed and draft.chance(0.25) else []
    results = list(dict.fromkeys([*draft.unread, *extra]))
    for value in results:
        name, shapes = draft.new_name("y"), draft.shapes(value)
        tensor: dict[str, Any] = {"dtype": draft.random.choice(draft.dtypes[value.kind])}
        if value.outer:
            tensor["list"] = True
        if draft.chance(0.3) and (pattern := draft.pattern(shapes)) is not None:
            tensor["shape"] = pattern
        if draft.outputs and not value.outer and draft.chance(0.15):
            tensor["optional"] = True
        draft.outputs[name] = tensor
        draft.write(f"{name} = {value}")
        for example, each in zip(draft.examples, shapes, strict=True):
            example.is_valid &= each is not None
    for name, line in updates.items():
        draft.outputs[name] = {key: each for key, each in draft.inputs[name].items() if key in ("dtype", "list")}
        draft.write(line)
        draft.features.add("updates")
    lengths = [list(map(_length, draft.shapes(value))) for value in results if value.outer]
    lengths += [list(map(_length, draft.shapes(name))) for name in updates if draft.inputs[name].get("list")]
    for example, *own in zip(draft.examples, *lengths, strict=True):
        example.is_valid &= len(set(own)) < 2  # the lists among the outputs have one length
    if not draft.outputs:
        raise Unfit


def _length(shapes: Shapes | None) -> int:
    return len(shapes or ())


def _update(draft: Draft, updates: dict[str, str]) -> None:
    """The line that updates an input comes last, since the lines before it mean the input by its name."""
    target = draft.random.choice([value for value in draft.values if value.name in draft.inputs])
    own = draft.shapes(target)

    def can_replace(value: Value) -> bool:
        is_alike = (value.kind, value.outer) == (target.kind, target.outer) and value.name not in draft.inputs
        return is_alike and draft.shapes(value)[: len(ORDINARY)] == own[: len(ORDINARY)]

    if draft.chance(0.3, "scatters"):
        line, like = indexing.scatter_into(draft, target)
        draft.features.add("scatters")
    elif draft.chance(0.3, "assignments"):
        line, like = moving.store_into(draft, target)
        draft.features.add("assignments")
    else:
        alike = list(filter(can_replace, draft.values))
        result = alike[-1] if alike and draft.chance(0.8) else computing.elementwise(draft, target)
        if not can_replace(result):
            raise Unfit
        line, like = f"{{}} = {result}", str(result)
    if not draft.fits(like):
        raise Unfit
    for example, found, wanted in zip(draft.examples, draft.shapes(like), own, strict=True):
        example.is_valid &= found == wanted
    draft.unread = [value for value in draft.unread if value.name not in names_in(line)]
    updates[target.name] = line.format(target)


def _finished(draft: Draft, socs: list[str]) -> RandomSpec:
    if not all(example.is_valid for example in draft.examples[: len(ORDINARY)]):
        raise Unfit
    random, compute = draft.random, "\n".join(draft.lines) + "\n"
    named = {*names_in(compute), *names_in(str(draft.outputs))}
    first, *others = draft.inputs
    inputs = {name: draft.inputs[name] for name in (first, *(each for each in others if each in named))}
    attrs = {name: attr for name, attr in draft.attrs.items() if name in named}
    features = draft.features | _features_of(inputs, draft.outputs, compute)

    document: dict[str, Any] = {"spec": 1, "name": "RandomFormula", "socs": socs}
    own = [inputs[first]["dtype"]]
    kind = next(kind for kind, dtypes in draft.dtypes.items() if own[0] in dtypes)
    own = list(dict.fromkeys(own + draft.dtypes[kind] * draft.chance(0.05)))
    document["dtypes"] = {"T": {"aicore": own}}
    for tensors in (inputs, draft.outputs):
        if first in tensors:
            tensors[first] = tensors[first] | {"dtype": "T"}
    if "aicpu" not in draft.without:
        document["dtypes"]["T"]["aicpu"] = list(own)
        draft.set_attr("on_cpu", {"type": "bool"}, [False] * len(NAMES))
        attrs["on_cpu"], document["fallback"] = draft.attrs["on_cpu"], {"when": "on_cpu"}
        features.add("aicpu")
    if "ranks" in features:
        document["ranks"] = [random.choice([2, 4])]
    document |= {"inputs": inputs, "outputs": draft.outputs, "attrs": attrs, "compute": compute}
    if draft.chance(0.7):  # small tiles, and every core that can get one
        document["tiling"] = {
            "core_split": random.choice(["big_small", "even"]),
            "buffers": random.choice([2, 1]),
            "tile_elements": random.choice([256, 1024]),
            "max_cores": random.choice([3, 7, 16]),
        }

    cases = [(example.is_valid, _case(example, inputs, attrs)) for example in draft.examples]
    if "fallback" in document:
        cases += [(is_valid, _on_cpu(case)) for is_valid, case in cases if case["name"] not in ("wide", "aligned")]
    document["tests"] = {"cases": [case for is_valid, case in cases if is_valid]}
    if ranges := {name: bounds for name, bounds in draft.ranges.items() if name in inputs}:
        document["tests"]["ranges"] = ranges
    doubtful = [case for is_valid, case in cases if not is_valid and _elements(case) <= draft.limit]
    return RandomSpec(document, doubtful, sorted(features))


def _features_of(inputs: dict[str, Any], outputs: dict[str, Any], compute: str) -> set[str]:
    tensors = [*inputs.values(), *outputs.values()]
    dtypes = {tensor["dtype"] for tensor in tensors}
    calls = (node for node in ast.walk(ast.parse(compute)) if isinstance(node, ast.Call))
    keywords = (
        {each.arg: ast.unparse(each.value) for each in call.keywords} for call in calls if computing.reduces(call)
    )
    found = {
        "lists": any(tensor.get("list") for tensor in tensors),
        "several outputs": len(outputs) > 1,
        "several reductions": len({each["axis"] for each in keywords}) > 1,
        "declared shapes": any("shape" in tensor for tensor in inputs.values()),
        "undeclared shapes": any(not {"shape", "scalar"} & tensor.keys() for tensor in inputs.values()),
        "int64": "int64" in dtypes,
        "bool": "bool" in dtypes,
        "fp8": any(dtype.startswith("float8") for dtype in dtypes),
    }
    return {feature for feature, is_there in found.items() if is_there}


def _case(example: Example, inputs: dict[str, Any], attrs: dict[str, Any]) -> dict[str, Any]:
    def listed(shapes: Any) -> Any:
        return list(map(listed, shapes)) if isinstance(shapes, tuple | list) else shapes

    case = {
        "name": example.name,
        "shapes": {name: listed(example.inputs[name]) for name, tensor in inputs.items() if not tensor.get("scalar")},
        "attrs": {name: listed(example.attrs[name]) for name in attrs},
    }
    groups = {name: list(example.groups) for name, tensor in inputs.items() if {"ends", "counts"} & tensor.keys()}
    return case | ({"values": groups} if groups else {})


def _on_cpu(case: dict[str, Any]) -> dict[str, Any]:
    return case | {"name": f"{case['name']}-on-cpu", "attrs": case["attrs"] | {"on_cpu": True}}


def _elements(case: dict[str, Any]) -> int:
    shapes = (each if each and isinstance(each[0], list) else [each or []] for each in case["shapes"].values())
    return max(sum(map(math.prod, each)) for each in shapes)
