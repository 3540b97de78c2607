"""What an operator does differently for a call that is spelled the same: other results, or other calls refused."""

import ast
import difflib
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from opgen.emit.escaping import one_line
from opgen.formula.analysis import ShapePattern
from opgen.formula.graph import Node, walk
from opgen.formula.hand_written import BodyAnalysis
from opgen.formula.operator import Operator
from opgen.spec.model import Attr, Spec, Tensor

_NAMED_LEAVES = ("input", "shape", "absent", "count", "attr", "typevar")


@dataclass(frozen=True)
class BehaviourChange:
    subject: str
    lines: list[str]  # of a diff
    is_breaking: bool  # some caller surely breaks; of a new formula or condition, only its author can say


@dataclass(frozen=True)
class _Facet:
    """One thing that a spec says. Its text may change without its meaning, as when a name does."""

    lines: Sequence[str]
    meaning: Hashable
    promises: frozenset[object] = frozenset()  # callers break if one of these goes


def behaviour_changes(old: Operator, new: Operator) -> list[BehaviourChange]:
    renamed = _renamed(old.spec, new.spec)
    numbering: dict[Hashable, int] = {}
    sides = _Side(old, renamed, numbering), _Side(new, {}, numbering)
    names = sides[0].names & sides[1].names
    # Formulas are compared for the dtypes that both versions have.
    dtypes = sides[0].formulas(names).keys() & sides[1].formulas(names).keys()
    before, after = (dict(side.facets(names, dtypes)) for side in sides)
    found = []
    for subject in {**before, **after}:
        was, now = (side.get(subject, _Facet((), None)) for side in (before, after))
        if was.lines != now.lines and was.meaning != now.meaning:
            lines = list(difflib.unified_diff(list(was.lines), list(now.lines), n=0))[2:]
            changed = [f"{line[0]} {one_line(line[1:])}" for line in lines if not line.startswith("@@")]
            found.append(BehaviourChange(subject, changed, not was.promises <= now.promises))
    return found


def _renamed(old: Spec, new: Spec) -> dict[str, str]:
    """A name that has gone, and the new one that stands in its place."""
    sections = ([list(getattr(spec, key)) for spec in (old, new)] for key in ("inputs", "outputs", "attrs", "dtypes"))
    return {a: b for was, now in sections for a, b in zip(was, now, strict=False) if a not in now and b not in was}


def _setting(key: str, value: object, promises: Iterable[object] = ()) -> _Facet:
    text = f"[{', '.join(map(str, value))}]" if isinstance(value, tuple) else str(value)
    return _Facet([f"{key}: {text.lower() if isinstance(value, bool) else text}"], text, frozenset(promises))


class _Side:
    """One version, in the names of the newer."""

    def __init__(self, operator: Operator, renamed: Mapping[str, str], numbering: dict[Hashable, int]) -> None:
        self._spec, self._analysis = spec, analysis = operator.spec, operator.analysis
        self._name = {
            name: renamed.get(name, name) for name in (*spec.inputs, *spec.outputs, *spec.attrs, *spec.dtypes)
        }
        self.names = set(self._name.values())
        self._numbering = numbering
        self._numbers: dict[Node, int] = {}
        dims = (dim for forms in analysis.input_shapes.values() for form in forms for dim in form.names)
        self._dims = {dim: position for position, dim in enumerate(dict.fromkeys(dims))}

    def _meaning(self, root: Node) -> int:
        """A number that is the same for the same expression, in either version."""
        for value in walk([root], stop=self._numbers.__contains__):
            if value not in self._numbers:
                own = self._name[value.value] if value.op in _NAMED_LEAVES else self._dims.get(value, repr(value.value))
                key = value.op, value.type, own, *(self._numbers[arg] for arg in value.args)
                self._numbers[value] = self._numbering.setdefault(key, len(self._numbering))
        return self._numbers[root]

    def formulas(self, names: set[str]) -> dict[Hashable, Hashable]:
        tensors = {self._name[name]: each for name, each in (self._spec.outputs | self._spec.inputs).items()}
        return {
            frozenset((name, signature.dtype_of(each)) for name, each in tensors.items() if name in names): frozenset(
                (self._name[name], self._meaning(value)) for name, value in formula.outputs.items()
            )
            for signature, formula in self._analysis.formulas.items()
        }

    def facets(self, names: set[str], dtypes: set[Hashable]) -> Iterator[tuple[str, _Facet]]:
        """Of tensors and attrs, only those among `names`: one that is new or gone shows in the C signature."""
        spec, analysis = self._spec, self._analysis
        if isinstance(analysis, BodyAnalysis):
            for engine, text in analysis.sources.items():
                yield f"body.{engine}", _Facet(text.splitlines(), text)
            for key, value in analysis.sizes.items():
                yield f"body.{key}", _Facet([f"{key}: {getattr(spec.body, key)}"], self._meaning(value))
        else:
            lines, formulas = ast.unparse(ast.parse(spec.compute)).splitlines(), self.formulas(names)
            yield "formula", _Facet(lines, frozenset((each, formulas[each]) for each in dtypes) or tuple(lines))
        if requires := analysis.requires:
            conjuncts = walk((each.value for each in requires), stop=lambda part: part.op != "and")
            meaning = frozenset(self._meaning(part) for part in conjuncts if part.op != "and")
            yield "require", _Facet([each.text for each in requires], meaning)
        if analysis.fallback:
            yield "fallback", _Facet([f"when: {analysis.fallback.text}"], self._meaning(analysis.fallback.value))
        promotes = {False: (), True: ("mixed",), "float": ("mixed", "integers")}[spec.aclnn.promote]
        yield "aclnn.promote", _setting("promote", spec.aclnn.promote, promotes)
        yield "ranks", _setting("ranks", tuple(sorted(spec.ranks)), spec.ranks)
        for section, own in (("inputs", spec.inputs), ("outputs", spec.outputs), ("attrs", spec.attrs)):
            order = tuple(self._name[name] for name in own if self._name[name] in names)
            yield f"order of the {section}", _setting(section, order, [order])
        sides = (spec.inputs, analysis.input_shapes, "input"), (spec.outputs, analysis.output_shapes, "output")
        for tensors, shapes, role in sides:
            for name, tensor in tensors.items():
                if self._name[name] in names:
                    yield from self._of_tensor(f"{role} {self._name[name]}", tensor, shapes.get(name, ()))
        for name, attr in spec.attrs.items():
            if self._name[name] in names:
                yield from self._of_attr(name, attr)

    def _of_tensor(self, subject: str, tensor: Tensor, forms: Sequence[ShapePattern]) -> Iterator[tuple[str, _Facet]]:
        yield f"presence of {subject}", _setting("optional", tensor.optional, ["absence"] if tensor.optional else [])
        if key := tensor.groups_key:
            yield f"{key} of {subject}", _setting(key, getattr(tensor, key))
        if forms:
            meaning = tuple((*map(self._meaning, form.dims), form.when and self._meaning(form.when)) for form in forms)
            yield f"shape of {subject}", _Facet(_setting("shape", tensor.shape).lines, meaning)

    def _of_attr(self, name: str, attr: Attr) -> Iterator[tuple[str, _Facet]]:
        subject = self._name[name]
        yield f"type of {subject}", _setting("type", attr.type, [attr.type])
        if attr.of:
            yield f"type variable of {subject}", _setting("of", self._name[attr.of], [self._name[attr.of]])
        if attr.default is not None:
            yield f"default of {subject}", _setting("default", attr.default, [repr(attr.default)])
        if attr.choices:
            yield f"choices of {subject}", _setting("choices", tuple(sorted(attr.choices)), attr.choices)
        if attr.value is not None:
            meaning = self._meaning(self._analysis.derived_attrs[name])
            yield f"value of {subject}", _Facet([f"value: {attr.value}"], meaning)
        position = "none" if attr.input is None else attr.input
        yield f"input position of {subject}", _setting("input", position, [position])
