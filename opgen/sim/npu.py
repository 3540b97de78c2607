"""Calls the aclnn functions of a built operator package, through the simulator's driver but by acl's API alone."""

import contextlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opgen.errors import MissingToolError, OpgenError, UsageError
from opgen.sim.compiler import CompileError
from opgen.sim.process import Worker
from opgen.sim.results import CallResult
from opgen.sim.simulator import Driver
from opgen.sim.traces import TraceFile

LIBRARY = "libcust_opapi.so"
SEARCH_PATH = "ASCEND_CUSTOM_OPP_PATH"
FUNCTION_NAMES = "aclnn_names.json"  # beside the library
# In CPU seconds. CANN reads its whole operator library before the first launch.
PATIENCE = 120

_PLACES = ("op_api/lib", "vendors/*/op_api/lib", "out/vendors/*/op_api/lib", "lib", ".")


def find_package(folder: Path | None) -> Path:
    """The library in a package's folder, an install prefix or a project. By default, the first that CANN would load."""
    if folder is None:
        vendors = [Path(each) for each in os.environ.get(SEARCH_PATH, "").split(":") if each]
        for path in (vendor / _PLACES[0] / LIBRARY for vendor in vendors):
            if path.is_file():
                return path.absolute()
        raise UsageError(f"--device npu needs a built package: name it with --package, or in {SEARCH_PATH}")
    for place in _PLACES:
        found = sorted(folder.glob(f"{place}/{LIBRARY}"))
        if len(found) > 1:
            raise UsageError(
                f"{folder} has several packages; name one of {', '.join(str(f.parents[2]) for f in found)}"
            )
        if found:
            return found[0].absolute()
    raise UsageError(f"{folder} has no {LIBRARY}; build and install the package first, as its run.sh does")


@dataclass(frozen=True)
class PackagedFunction:
    name: str  # with any prefix
    parameters: dict[str, str]  # the C type of each that comes before workspaceSize, in order


def packaged_functions(library: Path) -> dict[str, PackagedFunction]:
    """A package's aclnn functions, by their names both with and without its prefix. Without a record, none."""
    path = library.with_name(FUNCTION_NAMES)
    try:
        record = json.loads(path.read_bytes()) if path.exists() else {}
        functions = {key: PackagedFunction(str(each["name"]), {**each["parameters"]}) for key, each in record.items()}
    except (ValueError, AttributeError, TypeError, KeyError):
        raise UsageError(f"{path} is damaged; package, build and install it again") from None
    return {function.name: function for function in functions.values()} | functions


class _NpuProcess(Worker):
    def __init__(self, library: Path) -> None:
        # CANN looks for the package's kernels and tiling there.
        search_path = ":".join(filter(None, [str(library.parent.parent.parent), os.environ.get(SEARCH_PATH)]))
        super().__init__({**os.environ, SEARCH_PATH: search_path})
        try:
            self.facts = self.ask(("npu", str(library)), PATIENCE)
        except CompileError as error:
            raise MissingToolError(
                f"{error}\n{library} needs an NPU, and the environment from the set_env.sh of its CANN."
            ) from None


class Npu(Driver[_NpuProcess]):
    """Device 0 of those in ASCEND_RT_VISIBLE_DEVICES. Its results have no launches, since acl reports none."""

    def __init__(self, library: Path) -> None:
        super().__init__()
        self.library = library

    @property
    def chip_name(self) -> str:
        return str(self._running_worker().facts["chip"])

    @property
    def is_simulated(self) -> bool:
        return bool(self._running_worker().facts["simulated"])

    def defines(self, function: str) -> bool:
        """Whether the package itself has both phases of an aclnn function."""
        return bool(self._running_worker().ask({"defines": function}, PATIENCE)["answer"])

    def close(self) -> None:
        if self._worker is not None and self._worker.usable:
            with contextlib.suppress(OpgenError):  # it is ended anyway
                self._worker.ask(None, PATIENCE)
        super().close()

    def _start_worker(self) -> _NpuProcess:
        return _NpuProcess(self.library)

    def _read_reply(self, function: str, reply: dict[str, Any], trace_file: TraceFile | None) -> CallResult:
        message = (reply["output"] + reply["log"].decode(errors="replace")).strip() if reply["status"] else ""
        return CallResult(function, reply["status"], message, reply["workspace_size"], (), (), (), 0)
