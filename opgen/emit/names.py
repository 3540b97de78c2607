"""How the names in a spec are spelled in C++, and which of them cannot be."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from opgen.emit import reserved
from opgen.resources import LIBRARY, SHARED_FOLDER
from opgen.spec.arguments import GROUP, HCCL_CONTEXT, aclnn_functions
from opgen.spec.cann_names import kernel_entry
from opgen.spec.model import Spec
from opgen.spec.naming import snake_case
from opgen.spec.problems import Place, Problem


def lower_camel(name: str) -> str:
    """`weight_decay` gives `weightDecay`, and `NULL` gives `null`. Macros in capitals are thereby out of reach."""
    words = [word.lower() if word.isupper() else word for word in re.findall("[A-Za-z0-9]+", name)]
    joined = "".join(word[0].upper() + word[1:] for word in words)
    return joined[0].lower() + joined[1:] if joined[:1].isalpha() else f"value{joined}"


class Scope:
    """Hands out lowerCamelCase identifiers that differ from one another and from every reserved word."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._numbers: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(2))  # not yet tried, for each stem

    def __contains__(self, identifier: str) -> bool:
        return identifier in self._taken or identifier in reserved.RESERVED

    def new(self, hint: str) -> str:
        """The hint in lowerCamelCase if that is free. A reserved word gains `Value`, and a taken one a number."""
        stem = lower_camel(hint)
        if stem in reserved.RESERVED:
            stem += "Value"
        numbered = (f"{stem}{'V' if stem[-1].isdigit() else ''}{number}" for number in self._numbers[stem])
        identifier = next(name for name in numbered if name not in self) if stem in self else stem
        self._taken.add(identifier)
        return identifier

    def claim(self, identifier: str) -> None:
        self._taken.add(identifier)

    def child(self) -> "Scope":
        """A scope whose identifiers hide none of this one's so far, and do not come back to it."""
        return Scope(self._taken)


@dataclass(frozen=True)
class Names:
    op_type: str
    snake: str
    aclnn: str
    variables: Mapping[str, str]  # for each input, attr and output

    def __getitem__(self, name: str) -> str:
        return self.variables[name]

    def scope(self, *taken: str) -> Scope:
        """For further identifiers beside the spec's, and beside any that a template spells out."""
        return Scope([*self.variables.values(), *taken])

    def guard(self, path: str) -> str:
        """The include guard of a header, from its path in the operator's folder."""
        return "OPGEN_" + re.sub("[^A-Z0-9]+", "_", path.upper())

    @property
    def entry(self) -> str:
        """The kernel's function."""
        return kernel_entry(self.op_type)

    @property
    def call_type(self) -> str:
        return f"opcall::{self.op_type}Call"


def names_of(spec: Spec) -> Names:
    declared = list(
        dict.fromkeys([*spec.inputs, *spec.attrs, *spec.outputs, *[GROUP, HCCL_CONTEXT] * bool(spec.ranks)])
    )
    scope = Scope()
    # A name that is already good C++ keeps its spelling, whatever else would like it.
    by_claim = sorted(declared, key=lambda name: name != lower_camel(name) or name in reserved.RESERVED)
    spelled = {name: scope.new(name) for name in by_claim}
    variables = {name: spelled[name] for name in declared}
    return Names(spec.name, snake_case(spec.name), aclnn_functions(spec)[0].name, variables)


def identifiers(code: str) -> set[str]:
    """Those in C++ text, outside its comments and strings."""
    return set(re.findall(r'"(?:\\.|[^"\\])*"|//.*|(\w+)', code)) - {""}


def dtype_macro(tensor: str) -> str:
    """The macro that CANN's operator compiler defines as a tensor's element type."""
    return f"DTYPE_{tensor.upper()}"


def name_problems(spec: Spec) -> list[Problem]:
    """The names that CANN itself turns into C++, so that respelling them is not open to us."""
    return [*_operator_problems(spec), *_tensor_problems(spec)]


def _operator_problems(spec: Spec) -> Iterator[Problem]:
    snake = snake_case(spec.name)
    if snake in reserved.KEYWORDS | reserved.MACROS | reserved.TYPES_AND_NAMESPACES:
        reason = f"its kernel would be called '{snake}', which has another meaning in C++"
    elif spec.name in reserved.OP_TYPES:
        reason = "its class would clash with a name in CANN's headers"
    elif snake == SHARED_FOLDER:
        reason = "its folder would be the one that holds opgen's C++ library"
    elif snake in reserved.HEADERS or any(LIBRARY.glob(f"*/{snake}.h")):
        reason = f"its header would hide {snake}.h"
    else:
        reason = ""
    if reason:
        yield Problem(Place(("name",)), f"an operator cannot be called '{spec.name}': {reason}; try {spec.name}Op")
    function = aclnn_functions(spec)[0].name
    if function in reserved.ACLNN_FUNCTIONS:
        place = Place(("aclnn", "name") if spec.aclnn.name else ("name",))
        yield Problem(place, f"CANN already declares {function}; choose another 'name' under 'aclnn'")


def _tensor_problems(spec: Spec) -> Iterator[Problem]:
    owners: dict[str, tuple[str, Place]] = {}
    for section, tensors in (("inputs", spec.inputs), ("outputs", spec.outputs)):
        for name in tensors:
            place = Place((section, name), on_key=True)
            first, first_place = owners.setdefault(dtype_macro(name), (name, place))
            if first != name:
                message = f"'{name}' and '{first}' differ only in case, so CANN would give both {dtype_macro(name)}"
                yield Problem(place, message, first_place)
    for name in (name for name in spec.outputs if name in spec.inputs):
        other, place = owners.get(dtype_macro(f"{name}_ref"), owners[dtype_macro(name)])
        if (spec.inputs | spec.outputs)[other].dtype != spec.outputs[name].dtype:
            message = f"CANN gives {dtype_macro(other)} to the updated '{name}', so '{other}' needs another name"
            yield Problem(place, message, Place(("outputs", name), on_key=True))
