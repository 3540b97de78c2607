"""A spec with a hand-written body states what a formula would have implied, and has a body for each engine it uses."""

from collections.abc import Iterator

from opgen.spec.model import Spec
from opgen.spec.problems import Place, Problem
from opgen.spec.signatures import Engine, body_engine, signatures

_ENGINES: dict[Engine, str] = {"aicore": "AI Core", "aicpu": "AI CPU"}
_BODY = Place(("body",), on_key=True)


def check(spec: Spec) -> Iterator[Problem]:
    if spec.body is None:
        return
    if spec.compute.strip():
        yield Problem(_BODY, "a spec has either 'compute' or 'body'", Place(("compute",), on_key=True))
        return
    for name, tensor in spec.outputs.items():
        if tensor.shape is None:
            yield Problem(
                _BODY, f"with a body, the output '{name}' needs a 'shape'", Place(("outputs", name), on_key=True)
            )
    for path in _unserved(spec):
        yield Problem(Place(path, on_key=True), f"an operator with a body cannot have '{path[-1]}'", _BODY)
    yield from _engines(spec)


def _unserved(spec: Spec) -> Iterator[tuple[str, ...]]:
    assert spec.body
    if spec.ranks:
        yield ("ranks",)
    # A golden gives an output list as many members as the input lists have.
    takes_lists = spec.body.is_golden_only and any(
        tensor.list and not tensor.optional for tensor in spec.inputs.values()
    )
    keys = ("ends", "counts") if takes_lists else ("list", "ends", "counts")
    for section, tensors in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        for name, tensor in tensors.items():
            yield from ((section, name, key) for key in keys if getattr(tensor, key))


def _engines(spec: Spec) -> Iterator[Problem]:
    assert spec.body
    users = {body_engine(spec, each): str(each) for each in reversed(signatures(spec))}
    if spec.fallback:
        users.setdefault("aicpu", "a call that meets 'fallback'")
    if spec.body.is_golden_only:
        users.clear()
    for engine, title in _ENGINES.items():
        if engine in users and not getattr(spec.body, engine):
            advice = f"name a file under '{engine}', or list the dtypes under the other engine"
            yield Problem(_BODY, f"{users[engine]} runs on the {title}, which has no body; {advice}")
            return
    for engine, title in _ENGINES.items():
        if engine not in users and getattr(spec.body, engine):
            yield Problem(Place(("body", engine), on_key=True), f"none of the spec's dtypes runs on the {title}")
    for key in ("cores", "workspace"):
        if getattr(spec.body, key) is not None and not spec.body.aicore:
            yield Problem(Place(("body", key), on_key=True), f"'{key}' is for a body on the AI Core")
