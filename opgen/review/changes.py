"""How one operator differs between two versions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from opgen.review.behaviour import BehaviourChange, behaviour_changes
from opgen.review.costs import Costs, compare_costs
from opgen.review.versions import Version
from opgen.spec.signatures import Engine

_PROTOTYPE = re.compile(r"aclnnStatus\s+(\w+)GetWorkspaceSize\s*\((.*?),\s*uint64_t\s*\*\s*workspaceSize", re.DOTALL)


class Parameter(NamedTuple):
    type: str
    name: str


@dataclass(frozen=True)
class FunctionChange:
    name: str
    old: list[Parameter] | None
    new: list[Parameter] | None

    @property
    def is_breaking(self) -> bool:
        """A new name for a parameter breaks no caller, but a known name in another place does."""
        if self.old is None or self.new is None:
            return self.old is not None
        kept = {each.name for each in self.old} & {each.name for each in self.new}
        old, new = ([(each.type, each.name in kept and each.name) for each in side] for side in (self.old, self.new))
        return old != new


@dataclass(frozen=True)
class DtypeChange:
    dtypes: str
    socs: list[str]
    old: Engine | None
    new: Engine | None


@dataclass(frozen=True)
class Change:
    folder: str
    state: str  # added, removed or changed
    files: list[str]  # of its own folder
    shared: list[str]  # the headers that it takes from the shared folder, before and after, and that differ
    functions: list[FunctionChange]
    dtypes: list[DtypeChange] | None  # None if the old spec does not load
    behaviour: list[BehaviourChange]
    costs: list[Costs] = field(default_factory=list)

    @property
    def is_only_shared(self) -> bool:
        """Whether the names of those headers are all that there is to say."""
        has_news = self.files or self.behaviour or self.dtypes != [] or any(each.old != each.new for each in self.costs)
        return not has_news

    @property
    def is_breaking(self) -> bool:
        loses_dtypes = any(not each.new for each in self.dtypes or ())
        return loses_dtypes or any(each.is_breaking for part in (self.functions, self.behaviour) for each in part)


def changes(old: Mapping[str, Version], new: Mapping[str, Version], *, with_costs: bool) -> list[Change]:
    found = []
    for folder in sorted(old.keys() | new.keys()):
        before, after = old.get(folder), new.get(folder)
        old_files, new_files = (side.files if side else {} for side in (before, after))
        files = sorted({path for path, _ in old_files.items() ^ new_files.items()})
        operators = [side.compiled.operator for side in (before, after) if side and side.compiled]
        behaviour = behaviour_changes(*operators) if len(operators) == 2 else []
        if files or behaviour:
            state = "added" if before is None else "removed" if after is None else "changed"
            functions = _function_changes(_functions(old_files), _functions(new_files))
            dtypes = None if before and not before.compiled else _dtype_changes(before, after)
            runs_anew = any(re.search(r"(^|/)op_(kernel|host)/", path) for path in files)
            costs = compare_costs(before, after) if with_costs and after and runs_anew else []
            own = [path for path in files if not path.startswith("../")]
            on_both_sides = old_files.keys() & new_files.keys()
            shared = [path.removeprefix("../") for path in files if path in on_both_sides and path not in own]
            found.append(Change(folder, state, own, shared, functions, dtypes, behaviour, costs))
    return found


def _functions(files: Mapping[str, str]) -> dict[str, list[Parameter]]:
    headers = "".join(text for path, text in files.items() if re.fullmatch(r"op_api/aclnn_\w+\.h", path))
    prototypes = _PROTOTYPE.findall(re.sub("//.*", "", headers))
    return {name: list(map(_parameter, parameters.split(","))) for name, parameters in prototypes}


def _parameter(text: str) -> Parameter:
    *type_, name = re.findall(r"\w+|\*", text)
    return Parameter(" ".join(type_).replace(" *", "*"), name)


def _function_changes(old: Mapping[str, list[Parameter]], new: Mapping[str, list[Parameter]]) -> list[FunctionChange]:
    return [
        FunctionChange(name, old.get(name), new.get(name)) for name in {**old, **new} if old.get(name) != new.get(name)
    ]


def _served(version: Version | None) -> dict[tuple[str, frozenset[tuple[str, str]]], tuple[str, Engine]]:
    """By SoC and the dtype of each tensor, since a type variable's name means nothing to a caller."""
    if version is None or version.compiled is None:
        return {}
    operator = version.compiled.operator
    tensors = operator.spec.inputs | operator.spec.outputs
    return {
        (soc, frozenset((name, signature.dtype_of(each).value) for name, each in tensors.items())): (
            str(signature) or "its fixed dtypes",
            engine,
        )
        for soc, served in operator.support.items()
        for signature, engine in served.items()
    }


def _dtype_changes(before: Version | None, after: Version | None) -> list[DtypeChange]:
    old, new = _served(before), _served(after)
    # A tensor that only one side has shows in the C signature, and must not make every row differ here.
    names = [{name for _, dtypes in side for name, _ in dtypes} for side in (old, new) if side]
    shared = set.intersection(*names) if names else set()
    was, now = (
        {(soc, frozenset(each for each in dtypes if each[0] in shared)): row for (soc, dtypes), row in side.items()}
        for side in (old, new)
    )
    socs: dict[tuple[str, Engine | None, Engine | None], list[str]] = {}
    for key, (text, _) in (was | now).items():
        old_engine, new_engine = (side[key][1] if key in side else None for side in (was, now))
        if old_engine != new_engine:
            socs.setdefault((text, old_engine, new_engine), []).append(key[0])
    return [DtypeChange(text, listed, first, last) for (text, first, last), listed in socs.items()]
