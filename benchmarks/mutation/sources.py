"""Mutants of the generated C++: one change, at a random place where its pattern matches."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random

_OWN_KERNEL = r"op_kernel/mutated\.h"
_LIBRARY = r"op_kernel/opgen_(elementwise|broadcast|rows|rows_finish|lines|line_arithmetic|rows_movement)\.h"
_API, _CALL = r"op_api/(aclnn_)?mutated\.cpp", r"op_host/mutated_call\.h"
_SWAPS = {"Add": "Sub", "Sub": "Add", "Mul": "Add", "Div": "Mul", "Max": "Min", "Min": "Max"}
_SWAPS |= {"Adds": "Muls", "Muls": "Adds", "Maxs": "Mins", "Mins": "Maxs"}
_IN_PLACE = r"(\b\w+\((\w+), \2, (?:[^;]*, )?)count\);"

# For each kind: the files, a pattern, and what a match becomes.
RULES: dict[str, list[tuple[str, str, str]]] = {
    "an instruction": [
        *((_OWN_KERNEL, rf"(?<= ){old}(?=\()", new) for old, new in _SWAPS.items()),
        (_OWN_KERNEL, r"\b((?:Sub|Div|Compare)\(\w+), (\w+), (\w+),", r"\1, \3, \2,"),
        (_OWN_KERNEL, r"\b(Select\(\w+, \w+), (\w+), (\w+),", r"\1, \3, \2,"),
        (_OWN_KERNEL, r"(?<=[ -])\d+\.\d+f(?=,)", r"(\g<0> + 0.125f)"),
        (_OWN_KERNEL, r"CMPMODE::(L|G)T", r"CMPMODE::\1E"),
        (_OWN_KERNEL, r"CMPMODE::(L|G)E", r"CMPMODE::\1T"),
        (_OWN_KERNEL, r"ROUND_NEAREST|RoundMode::CAST_RINT", "RoundMode::CAST_ROUND"),
        (_OWN_KERNEL, r"(?<=Finish<Reduction::)(SUM|PROD|MIN)", "MAX"),
        (_OWN_KERNEL, r"(?<=Start<Reduction::)(MAX|MIN)", "SUM"),
        (_OWN_KERNEL, r"PipeBarrier<\w+>\(\);", ""),
    ],
    "a tail": [
        (_OWN_KERNEL, _IN_PLACE, r"\1count > 64 ? count / 64 * 64 : count);"),
        (_OWN_KERNEL, _IN_PLACE, r"\1count > 2048 ? count - 1 : count);"),
        (
            r"op_kernel/opgen_rows\.h",
            r"(?<=reducer\.OfLines\(results, tile, )chunk_\.lines",
            "Lines{chunk_.lines.count, chunk_.lines.width - (nextChunk_ > 1 && "
            "nextChunk_ == tiling_->reduced.stretches), chunk_.lines.pitch}",
        ),
        (
            r"op_kernel/opgen_rows\.h",
            r"(?<=reducer\.OfColumns\(results, tile, )chunk_\.lines",
            "Lines{chunk_.lines.count - (chunk_.lines.count > 2), chunk_.lines.width, chunk_.lines.pitch}",
        ),
        (
            r"op_kernel/opgen_rows_finish\.h",
            r"(?<=Lines\{)count(?=, this->RowCount\(\), pitch)",
            "count - (count > 1 ? 1U : 0U)",
        ),
    ],
    "the library": [
        (_LIBRARY, r"(?<=[\w)]) \+ 1\b", ""),
        (_LIBRARY, r"(?<=[\w)]) - 1\b", ""),
        (_LIBRARY, r"(?<=\w) < (?=\w+[.\w]*;)", " + 1 < "),
        (_LIBRARY, r"(?<=\w) \* (?=\w+(\.|->)\w+)", " + "),
        (_LIBRARY, r"(?<=if \()!(?=\w)", ""),
    ],
    "the host": [
        (_API, r"l0op::Contiguous\((\w+), uniqueExecutor\.get\(\)\)", r"\1"),
        (_API, r"(?:OP_CHECK_NULL|CHECK_RET)\((?:opapi::|\w+, return)[^;]*;", ""),
        (_CALL, r"(?<=if \(!\()([^\n]*?) >= ", r"\1 > "),
        (_CALL, r"(?<=if \(!\()([^\n]*?) <= ", r"\1 < "),
        (_CALL, r'return "[^"\n]*";', ""),
    ],
}


@dataclass(frozen=True)
class SourceMutant:
    change: str
    files: dict[str, str]


def source_mutant(random: Random, files: Mapping[str, str], kind: str) -> SourceMutant | None:
    """None if the sources have no place for this kind."""
    choices = []
    for paths, pattern, replacement in RULES[kind]:
        texts = {path: text for path, text in files.items() if re.fullmatch(paths, path)}
        if matches := [(path, match) for path, text in texts.items() for match in re.finditer(pattern, text)]:
            choices.append((matches, replacement))
    if not choices:
        return None
    matches, replacement = random.choice(choices)
    path, match = random.choice(matches)
    text = match.string[: match.start()] + match.expand(replacement) + match.string[match.end() :]
    number = match.string.count("\n", 0, match.start())
    old, new = (each.splitlines()[number].strip() for each in (match.string, text))
    return SourceMutant(f"{path}:{number + 1}: {old} -> {new}", {**files, path: text})
