"""Turns a tree into a model, finding every mistake on the way.

Each mistake is recorded and then corrected in the tree, replaced or removed, so that the checks that need a whole
model, the formula's among them, can run in spite of it.
"""

from dataclasses import dataclass, replace
from typing import get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from opgen.dtypes import DTYPE_NAMES
from opgen.spec.checks import check
from opgen.spec.model import Spec
from opgen.spec.problems import KeyPath, Place, Problem, SpecProblems, closest, unknown
from opgen.spec.tree import Node
from opgen.spec.values import UnknownWord, expected

_ROUNDS = 12  # a repair can uncover another mistake one level up, and the model is shallower than this
_CONTAINERS = {"tuple_type": "a list", "dict_type": "a mapping", "model_type": "a mapping"}


@dataclass(frozen=True)
class _Mistake:
    problem: Problem
    meant: str | None = None  # the key or the value that was probably intended


class Validation:
    """`spec` is None if the formula could not be judged against what is left. `problems` hold offsets in the file."""

    def __init__(self, root: Node, text: str) -> None:
        self._root, self._text = root, text
        self._is_usable = True
        self.problems: list[Problem] = []
        self.spec: Spec | None = None
        try:
            self.spec = self._validate()
        except SpecProblems as refusal:
            self._record(list(refusal.problems))

    def _validate(self) -> Spec | None:
        spec = self._model(report=True)
        for attempt in range(_ROUNDS):
            if spec is None:
                return None
            problems = check(spec)
            if attempt == 0:  # later ones would be effects of the repairs
                self._record(problems)
            if not problems or not self._is_usable:
                return spec if self._is_usable else None
            self._repair([_Mistake(problem, self._intended_dtype(spec, problem.place)) for problem in problems])
            spec = self._model(report=False)
        return None

    def _model(self, report: bool) -> Spec | None:
        for _ in range(_ROUNDS):
            try:
                return Spec.model_validate(self._root.data())
            except ValidationError as error:
                mistakes = [_mistake(details) for details in error.errors(include_url=False)]
            # A misspelt word is corrected first: it would also count as missing, and it hides what depends on it.
            misspelt = [mistake for mistake in mistakes if mistake.meant and self._is_free(mistake)]
            if report:
                self._record([mistake.problem for mistake in misspelt or mistakes])
                report = bool(misspelt)
            if not self._repair(misspelt or [replace(mistake, meant=None) for mistake in mistakes]):
                return None
        return None

    def _record(self, problems: list[Problem]) -> None:
        """Fixes places in the file now, since repairs move things about in the tree."""

        def pinned(place: Place) -> Place:
            return Place((), self._root.locate(place, self._text))

        repaired = {problem.place for problem in self.problems}
        self.problems += [
            Problem(place, problem.message, problem.other and pinned(problem.other))
            for problem in problems
            if (place := pinned(problem.place)) not in repaired
        ]

    def _is_free(self, mistake: _Mistake) -> bool:
        """Whether the intended word can take the misspelt one's place."""
        place = mistake.problem.place
        siblings = self._root.find(place.path[:-1]).value
        return not (place.on_key and isinstance(siblings, dict) and mistake.meant in siblings)

    def _intended_dtype(self, spec: Spec, place: Place) -> str | None:
        match place.path:
            case ("outputs", str(name), "dtype") if name in spec.inputs:
                return str(spec.inputs[name].dtype)
            case ("inputs" | "outputs", _, "dtype"):
                word = str(self._root.find(place.path).value)
                if word not in spec.dtypes:
                    return closest(word, [*spec.dtypes, *DTYPE_NAMES]) or next(iter(spec.dtypes), None)
        return None

    def _repair(self, mistakes: list[_Mistake]) -> bool:
        """Returns whether a model can still be built."""
        repaired = [self._repair_one(mistake.problem.place, mistake.meant) for mistake in mistakes]
        self._root.prune()
        return all(repaired)

    def _repair_one(self, place: Place, meant: str | None) -> bool:
        path = place.path
        if meant and place.on_key:
            parent = self._root.find(path[:-1])
            assert isinstance(parent.value, dict)
            if meant in parent.value:  # two misspellings of one key
                self._root.find(path).is_set_aside = True
            else:
                parent.value = {meant if key == path[-1] else key: node for key, node in parent.value.items()}
            return True
        if meant:
            self._put(path, meant)
            return True
        match path:
            case () | ("inputs" | "outputs",):
                return False
            case ("compute",):
                self._is_usable = False
                self._put(path, "")
            case ("dtypes" | "attrs",) | ("body", *_):
                return False
            case ("inputs" | "outputs" | "attrs", _) if place.on_key:
                self._is_usable = False  # the formula's names are in doubt
            case ("spec",):
                self._put(path, 1)
            case ("name",):
                self._put(path, "Unnamed")
            case ("dtypes", _) if not place.on_key:
                self._put(path, "float32")
            case ("inputs" | "outputs", _, "dtype"):
                self._put(path, "float32")
            case ("attrs", _):
                self._root.find(path).value = {}
                self._put((*path, "type"), "float")
            case ("attrs", _, "type"):
                self._is_usable &= self._root.find(path).value not in ("str", "dtype")
                self._put(path, "float")
            case _:
                self._root.find(path).is_set_aside = True
        return True

    def _put(self, path: KeyPath, value: int | str) -> None:
        node = self._root.find(path)
        if node is self._root.find(path[:-1]) and isinstance(node.value, dict):
            node.value[str(path[-1])] = Node(value, node.start, node.start)
        else:
            node.value, node.end, node.style = value, node.start, ""


def _mistake(details: ErrorDetails) -> _Mistake:
    path, kind = details["loc"], details["type"]
    if kind == "extra_forbidden":
        key, known = str(path[-1]), list(_model_at(path[:-1]).model_fields)
        return _Mistake(Problem(Place(path, on_key=True), unknown("key", key, known)), closest(key, known))
    if kind == "missing":
        owner = f"'{path[-2]}'" if len(path) > 1 else "the spec"
        return _Mistake(Problem(Place(path), f"{owner} lacks the key '{path[-1]}'"))
    if kind in _CONTAINERS:
        return _Mistake(Problem(Place(path), str(expected(_CONTAINERS[kind], details["input"]))))
    error = details.get("ctx", {}).get("error", details["msg"])
    place = Place(path[:-1], on_key=True) if path[-1:] == ("[key]",) else Place(path)
    return _Mistake(Problem(place, str(error)), error.meant if isinstance(error, UnknownWord) else None)


def _model_at(path: KeyPath) -> type[BaseModel]:
    model: type[BaseModel] = Spec
    steps = iter(path)
    for step in steps:
        annotation = model.model_fields[str(step)].annotation
        if get_origin(annotation) in (dict, tuple):
            next(steps)
        members = (annotation, *get_args(annotation))
        model = next(member for member in members if isinstance(member, type) and issubclass(member, BaseModel))
    return model
