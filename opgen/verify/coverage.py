"""The paths of an operator, and those that meaningful cases took."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Protocol

from opgen import sim
from opgen.spec.model import Spec
from opgen.spec.signatures import Engine, Signature
from opgen.verify.golden import Call

ENGINES = {"aicore": "AI Core", "aicpu": "AI CPU"}


class Path(NamedTuple):
    kind: str
    name: str


class KernelPaths(Protocol):
    """What only the generator knows of a kernel."""

    @property
    def tiling_keys(self) -> Sequence[int]: ...

    @property
    def strategies(self) -> Sequence[str]: ...

    def strategies_of(self, tiling_key: int, tiling_data: bytes) -> Sequence[str]: ...


@lru_cache(maxsize=256)
def _conditions(formula: str) -> dict[tuple[int, int], str]:
    tests = (node.test for node in ast.walk(ast.parse(formula.strip())) if isinstance(node, ast.IfExp))
    return dict(sorted(((test.lineno, test.col_offset), ast.unparse(test)) for test in tests))


def _branch(condition: str, holds: bool) -> Path:
    return Path("branches", f"`{condition}` {'true' if holds else 'false'}")


def _served(signature: Signature, engine: Engine) -> Iterator[Path]:
    yield Path("engines", ENGINES[engine])
    if signature.bindings:
        yield Path("dtypes", f"{'-'.join(dtype for _, dtype in signature.bindings)} on the {ENGINES[engine]}")


def all_paths(spec: Spec, served: Iterable[tuple[Signature, Engine]], kernel: KernelPaths | None) -> tuple[Path, ...]:
    paths = [path for signature, engine in served for path in _served(signature, engine)]
    if kernel and Path("engines", ENGINES["aicore"]) in paths:
        paths += [Path("tiling keys", str(key)) for key in kernel.tiling_keys]
        paths += [Path("strategies", name) for name in kernel.strategies]
    paths += [_branch(text, holds) for text in _conditions(spec.compute).values() for holds in (True, False)]
    return tuple(dict.fromkeys(paths))


def paths_of(
    call: Call, engine: Engine, launches: Sequence[sim.Launch], kernel: KernelPaths | None
) -> tuple[Path, ...]:
    paths = list(_served(call.signature, engine))
    for launch in (each for each in launches if each.engine == "aicore"):
        paths.append(Path("tiling keys", str(launch.tiling_key)))
        names = kernel.strategies_of(launch.tiling_key, launch.tiling_data) if kernel else ()
        paths += [Path("strategies", name) for name in names]
    conditions = _conditions(call.spec.compute)
    paths += [_branch(conditions[line, column], holds) for line, column, holds in sorted(call.branches)]
    return tuple(dict.fromkeys(paths))


@dataclass(frozen=True)
class Coverage:
    covered: tuple[Path, ...]
    dull: tuple[Path, ...]  # taken, but only by cases whose results could not tell a wrong kernel
    unreached: tuple[Path, ...]

    @staticmethod
    def of(
        paths: Sequence[Path], outputs: Sequence[str], cases: Iterable[tuple[Sequence[Path], Sequence[str]]]
    ) -> "Coverage":
        """From each passed case's paths and telling outputs.

        A path is covered once every output that is ever telling was so on it. One will do for a branch or a dtype,
        since under those an output may well be constant.
        """
        telling: defaultdict[Path, set[str]] = defaultdict(set)
        for taken, names in cases:
            for path in taken:
                telling[path].update(names)
        ever = set().union(*telling.values())
        covered, dull, unreached = [], [], []
        for path in dict.fromkeys([*paths, *sorted(telling)]):
            if path not in telling:
                unreached.append(path)
            elif telling[path] and (telling[path] == ever or path.kind in ("branches", "dtypes")):
                covered.append(path)
            else:
                dull.append(path)
        dull += [Path("outputs", name) for name in outputs if telling and name not in ever]
        return Coverage(tuple(covered), tuple(dull), tuple(unreached))


def by_kind(paths: Iterable[Path]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        found.setdefault(path.kind, []).append(path.name)
    return found
