"""`tests.case_files` sets what the operator takes, by expressions that can be evaluated."""

from collections.abc import Iterator

from opgen.spec import row_expressions
from opgen.spec.model import Spec
from opgen.spec.problems import KeyPath, Place, Problem, unknown


def check(spec: Spec) -> Iterator[Problem]:
    settable = [*(name for name, attr in spec.attrs.items() if attr.value is None), *spec.inputs]
    for position, mapping in enumerate(spec.tests.case_files):
        path = ("tests", "case_files", position)
        for key, names in (("inputs", mapping.inputs or ()), ("outputs", mapping.outputs or ())):
            for index, name in enumerate(names):
                if name in names[:index]:
                    yield Problem(Place((*path, key, index)), f"'{name}' is listed twice")
        for name, text in mapping.attrs.items():
            if name not in settable:
                yield Problem(Place((*path, "attrs", name), on_key=True), unknown("attr", name, settable))
            yield from _expression(text, (*path, "attrs", name))
        for index, text in enumerate(mapping.when):
            yield from _expression(text, (*path, "when", index))


def _expression(text: str, path: KeyPath) -> Iterator[Problem]:
    try:
        row_expressions.parse(text)
    except ValueError as error:
        yield Problem(Place(path), str(error))
