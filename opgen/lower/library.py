"""Reads the routines in `routines/`: the functions that no single instruction computes, in the formula language."""

import ast
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from opgen.dtypes import DType
from opgen.formula import host
from opgen.formula.analysis import Statement
from opgen.formula.calls import CALLS, Call
from opgen.formula.graph import Host, Level, Node, node
from opgen.formula.intrinsics import Intrinsic
from opgen.formula.numbers import Numbers, cast
from opgen.formula.reader import Reader, Reported
from opgen.formula.scope import Scope
from opgen.formula.syntax import Source
from opgen.spec.problems import Problem

_FOLDER = Path(__file__).parent / "routines"
_NUMBERS = Numbers(wraps_constants=True)

RoutineKey = tuple[str, tuple[DType, ...]]
"""A name, and the dtypes of the parameters."""


@dataclass(frozen=True)
class Routine:
    summary: str
    inline: bool
    parameters: tuple[str, ...]
    statements: tuple[Statement, ...]
    results: tuple[Node, ...]  # over `input` nodes named after the parameters


@dataclass(frozen=True)
class _Library:
    definitions: dict[RoutineKey, tuple[Source, ast.FunctionDef]]
    constants: dict[str, Node | None]
    calls: dict[str, Call]


def exists(key: RoutineKey) -> bool:
    return key in _library().definitions


def is_overloaded(name: str) -> bool:
    return sum(other == name for other, _ in _library().definitions) > 1


@cache
def routine(key: RoutineKey) -> Routine:
    library = _library()
    source, definition = library.definitions[key]
    parameters = tuple(parameter.arg for parameter in definition.args.args)
    scope = Scope()
    scope.values.update(library.constants)
    for name, dtype in zip(parameters, key[1], strict=True):
        scope.values[name] = node("input", (), dtype, name, Level.TENSOR)
    problems: list[Problem] = []
    reader = Reader(source, scope, _NUMBERS, problems)
    reader.calls = library.calls
    *body, last = definition.body
    assert isinstance(last, ast.Return) and last.value, f"{key[0]} must end in a return"
    try:
        statements = _statements(reader, body)
        results = reader.read_all(last.value.elts if isinstance(last.value, ast.Tuple) else [last.value])
    except Reported:
        raise AssertionError(f"in the routine {key[0]}: {problems}") from None
    statements.append(Statement(source.excerpt(last), "result", results[0]))
    summary = ast.get_docstring(definition) or ""
    return Routine(summary, bool(definition.decorator_list), parameters, tuple(statements), tuple(results))


def _statements(reader: Reader, trees: list[ast.stmt], note: str = "") -> list[Statement]:
    statements = []
    for tree in trees:
        match tree:
            case ast.Assign(targets=[ast.Name() as target] | [ast.Tuple() as target]):
                names = [part.id for part in ast.walk(target) if isinstance(part, ast.Name)]
                value = reader.read(tree.value)
                values = [value] if len(names) == 1 else _all_results(value)
                for name, result in zip(names, values, strict=True):
                    reader.scope.values[name] = result
                    statements.append(Statement(reader.source.excerpt(tree) + note, name, result))
            case ast.For(target=ast.Name(id=name)):
                for step in _steps(reader, tree.iter):
                    reader.scope.values[name] = step
                    statements += _statements(reader, tree.body, "" if name == "_" else f", for {name} = {step.value}")
            case _:
                assert isinstance(tree, ast.Expr), f"a routine cannot hold {ast.unparse(tree)}"
    return statements


def _steps(reader: Reader, tree: ast.expr) -> list[Node]:
    if isinstance(tree, ast.Call):
        return [host.literal(step) for step in range(*(bound.value for bound in reader.read_all(tree.args)))]
    return list(reader.read(tree).args)


def _all_results(call: Node) -> list[Node]:
    key, _ = call.value
    return [
        node(Intrinsic.ROUTINE, call.args, result.type, (key, index))
        for index, result in enumerate(routine(key).results)
    ]


@cache
def _library() -> _Library:
    library = _Library({}, {}, CALLS | _INTRINSICS)
    constants = []
    for path in sorted(_FOLDER.glob("*.formula")):
        source = Source(path.read_text(encoding="utf-8"), (path.name,))
        for tree in ast.parse(source.text).body:
            if isinstance(tree, ast.FunctionDef):
                dtypes = tuple(DType(ast.unparse(parameter.annotation or parameter)) for parameter in tree.args.args)
                library.definitions[tree.name, dtypes] = source, tree
                library.calls.setdefault(tree.name, Call(len(dtypes), partial(_call, tree.name)))
            else:
                constants.append((source, tree))
    scope = Scope()
    scope.values = library.constants
    for source, tree in constants:
        _statements(Reader(source, scope, _NUMBERS, []), [tree])
    return library


def _call(name: str, _: Numbers, args: list[Node]) -> Node:
    for key in _library().definitions:
        if key[0] == name and all(
            isinstance(arg.type, Host) or arg.type is dtype for arg, dtype in zip(args, key[1], strict=True)
        ):
            return node(Intrinsic.ROUTINE, tuple(map(cast, args, key[1])), routine(key).results[0].type, (key, 0))
    raise host.FormulaError(f"{name} does not take {', '.join(arg.type for arg in args)}")


def _round(dtype: DType, _: Numbers, args: list[Node]) -> Node:
    value, mode = args
    return node(Intrinsic.ROUND_CAST, (value,), dtype, mode.value.upper())


def _word(index: int, _: Numbers, args: list[Node]) -> Node:
    return node(Intrinsic.WORD, tuple(args), DType.INT32, index)


def _from_words(_: Numbers, args: list[Node]) -> Node:
    return node(Intrinsic.FROM_WORDS, tuple(cast(arg, DType.INT32) for arg in args), DType.INT64)


def _horner(numbers: Numbers, args: list[Node]) -> Node:
    variable, coefficients = args
    total, *rest = coefficients.args
    for coefficient in rest:
        total = numbers.apply("add", [numbers.apply("multiply", [total, variable]), coefficient])
    return total


def _pick(numbers: Numbers, args: list[Node]) -> Node:
    size, starts, choices = args
    picked = cast(choices.args[-1], DType.INT32 if choices.type is Host.INTS else DType.FLOAT32)
    for start, below in reversed(list(zip(starts.args[1:], choices.args, strict=False))):
        picked = numbers.where(numbers.apply("greater_equal", [size, start]), picked, below)
    return picked


def _add_product(_: Numbers, args: list[Node]) -> Node:
    return node(Intrinsic.ADD_PRODUCT, tuple(cast(arg, DType.FLOAT32) for arg in args), DType.FLOAT32)


def _if_any_above(_: Numbers, args: list[Node]) -> Node:
    value, limit, then, otherwise = args
    return node(Intrinsic.IF_ANY_ABOVE, (value, then, otherwise), then.type, limit.value)


_INTRINSICS = {
    "pick": Call(3, _pick),
    "add_product": Call(3, _add_product),
    "if_any_above": Call(4, _if_any_above),
    "to_int": Call(2, partial(_round, DType.INT32)),
    "to_int64": Call(2, partial(_round, DType.INT64)),
    "low_word": Call(1, partial(_word, 0)),
    "high_word": Call(1, partial(_word, 1)),
    "from_words": Call(2, _from_words),
    "to_integral": Call(2, partial(_round, DType.FLOAT32)),
    "horner": Call(2, _horner),
}
