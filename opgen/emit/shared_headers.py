"""The host headers that are the same for every operator. Each is copied only if something includes it."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from opgen.emit.host.list_rules import CONSTANTS
from opgen.emit.templating import render_template

_PATHS = (
    "op_api/api_lists.h",
    "op_api/api_promotion.h",
    "op_api/api_ranks.h",
    "op_api/api_sharing.h",
    "op_api/api_tasks.h",
    "op_api/api_checks.h",
    "op_host/graph_engines.h",
    "op_host/graph_inference.h",
    "op_host/graph_views.h",
    "op_host/graph_dims.h",
    "op_host/host_log.h",
    "op_host/host_lists.h",
    "op_host/host_numbers.h",
    "op_host/host_views.h",
    "op_host/host_shapes.h",
)
"""A header stands before those that it includes."""


def files(others: Mapping[str, str]) -> dict[str, str]:
    included = {name for text in others.values() for name in _included(text)}
    found = {}
    for path in _PATHS:
        if PurePosixPath(path).name in included:
            found[path] = render_template(path, CONSTANTS)
            included |= _included(found[path])
    return found


def _included(text: str) -> set[str]:
    return set(re.findall(r'^#include "(?:[./\w]*/)?([.\w]+)"', text, re.MULTILINE))
