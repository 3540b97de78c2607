"""The analysis of a spec that has a hand-written body in place of a formula."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

from opgen.formula.analyser import analyse
from opgen.formula.analysis import Analysis
from opgen.formula.graph import Node, walk
from opgen.spec.model import Attr, Body, Spec
from opgen.spec.problems import Place, Problem, SpecProblems
from opgen.spec.signatures import Engine

_ENGINES: tuple[Engine, ...] = ("aicore", "aicpu")
_SIZES = {"body.cores": "cores", "body.workspace": "workspace"}  # by names that no attr can have


@dataclass(frozen=True, kw_only=True)
class BodyAnalysis(Analysis):
    """Its formulas give the outputs' dtypes and stated shapes, and nothing of their values.

    A body may read any element for any result, so the host treats it as a formula that both reduces and moves data.
    """

    sources: Mapping[Engine, str]  # the text of each body
    sizes: Mapping[str, Node]  # `cores` and `workspace`, where the spec gives them

    @property
    def is_structural(self) -> bool:
        return True

    @property
    def reduces(self) -> bool:
        return True

    @property
    def has_views(self) -> bool:
        return True


def analyse_body(spec: Spec) -> BodyAnalysis:
    """Raises `SpecProblems` with all that is wrong."""
    body = spec.body
    assert body
    problems: list[Problem] = []
    sources = {engine: _read(body, engine, name, problems) for engine in _ENGINES if (name := getattr(body, engine))}
    _read(body, "golden", body.golden.rpartition(":")[0], problems)

    # The two sizes are typed as derived attrs are.
    stated = {name: Attr(type="int", value=text) for name, key in _SIZES.items() if (text := getattr(body, key))}
    any_list = next((name for name, tensor in spec.inputs.items() if tensor.list and not tensor.optional), None)
    blanks = "\n".join(f"{name} = {any_list if tensor.list else 0}" for name, tensor in spec.outputs.items())
    try:
        analysis = analyse(spec.model_copy(update={"compute": blanks, "attrs": spec.attrs | stated}))
    except SpecProblems as error:
        raise SpecProblems([*problems, *map(_relocated, error.problems)]) from None
    derived = dict(analysis.derived_attrs)
    sizes = {_SIZES[name]: derived.pop(name) for name in stated}
    known = set(walk(derived.values()))
    for key, value in sizes.items():
        if any(part.op == "typevar" and part not in known for part in walk([value])):
            message = f"'{key}' cannot name a type variable; derive an attr from that with 'value', and use the attr"
            problems.append(Problem(Place(("body", key)), message))
    if problems:
        raise SpecProblems(problems)
    common = {field.name: getattr(analysis, field.name) for field in fields(analysis)}
    return replace(BodyAnalysis(**common, sources=sources, sizes=sizes), derived_attrs=derived)


def _read(body: Body, key: str, name: str, problems: list[Problem]) -> str:
    try:
        return body.path(name).read_text(encoding="utf-8-sig")
    except OSError as error:
        reason = f"cannot read '{name}' from the spec's folder: {error.strerror}"
    except UnicodeDecodeError:
        reason = f"'{name}' is not UTF-8; save it in that encoding"
    problems.append(Problem(Place(("body", key)), reason))
    return ""


def _relocated(problem: Problem) -> Problem:
    match problem.place.path:
        case ("attrs", str(name), _) if name in _SIZES:
            message = problem.message.replace("the attr's type is int", f"'{_SIZES[name]}' is an integer")
            return Problem(replace(problem.place, path=("body", _SIZES[name])), message)
    return problem
