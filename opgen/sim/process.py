"""The caller's end of a worker process."""

import contextlib
import functools
import json
import os
import re
import select
import shutil
import signal
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Self

from opgen.hardware.description import describe
from opgen.hardware.socs import Chip
from opgen.sim import worker
from opgen.sim.compiler import CompileError
from opgen.sim.results import Definition, SimulatorFault

_FATAL = re.compile(r"^fatal ([\w-]+): (.*)\n", re.MULTILINE)
_UNDEFINED = re.compile(r"undefined symbol: (\w+)")
_KEPT_OUTPUT_BYTES = 4000
_START_SECONDS = 10


class UndefinedSymbol(CompileError):
    """A library uses something that was only declared."""


def _readable(symbol: str) -> str:
    tool = shutil.which("c++filt")
    return subprocess.run([tool, symbol], capture_output=True, text=True).stdout.strip() if tool else symbol


@functools.cache
def describe_chip(chip: Chip) -> str:
    """The text that sim_select_chip takes."""
    return f"{chip.family.name}\nl2_bytes {chip.l2_bytes}\ncube_cores {chip.cube_cores}\n\n{describe(chip)}"


def _stop(owner: int, process: "subprocess.Popen[bytes]", files: Sequence[IO[bytes]]) -> None:
    # A forked child inherits this object, but the worker is not the child's to end.
    if os.getpid() == owner:
        process.kill()
        process.wait()
    for file in files:
        with contextlib.suppress(BrokenPipeError):
            file.close()


class Worker:
    """A worker process. The first request says which device it is to drive."""

    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        their_requests, requests = os.pipe()
        replies, their_replies = os.pipe()
        self._requests, self._replies = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        self._output = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115  (closed by _stop)
        self._owner = os.getpid()
        self._process = subprocess.Popen(
            [sys.executable, "-I", "-S", worker.__file__, str(their_requests), str(their_replies)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            pass_fds=(their_requests, their_replies),
            start_new_session=True,  # Ctrl-C is for the caller to handle
        )
        os.close(their_requests)
        os.close(their_replies)
        files = (self._requests, self._replies, self._output)
        self.close = weakref.finalize(self, _stop, self._owner, self._process, files)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def usable(self) -> bool:
        return self.close.alive and os.getpid() == self._owner and self._process.poll() is None

    def ask(self, request: object, cpu_seconds: float) -> dict[str, Any]:
        """The reply, with what the operator printed meanwhile as `output`."""
        try:
            reply = self._exchange(request, cpu_seconds)
        except BaseException:
            self.close()
            raise
        if "error" in reply:
            if symbol := _UNDEFINED.search(reply["error"]):
                raise UndefinedSymbol(
                    f"The operator cannot be used: undefined symbol: {_readable(symbol[1])}. Neither its sources nor "
                    "the simulator define it."
                )
            raise CompileError(f"The operator cannot be used: {reply['error']}.")
        return reply | {"output": self._take_output()}

    def _exchange(self, request: object, cpu_seconds: float) -> dict[str, Any]:
        try:
            worker.send(self._requests, request)
            # The worker times itself in CPU seconds, which a busy machine does not stretch. This limit is for one
            # that sleeps.
            answer = select.poll()
            answer.register(self._replies, select.POLLIN)
            if not answer.poll(min(1000 * (60 + 20 * cpu_seconds), 2**31 - 1)):
                raise SimulatorFault("hang", "the operator stopped responding")
            reply: dict[str, Any] = worker.receive(self._replies)
        except (EOFError, BrokenPipeError):
            raise self._cause_of_death() from None
        return reply

    def _cause_of_death(self) -> SimulatorFault:
        status = self._process.wait()
        output = self._take_output()
        if fatal := _FATAL.search(output):
            kind, event = fatal.groups()
        elif status < 0:
            kind, event = "crash", f"the operator's process was ended by a signal ({signal.strsignal(-status)})"
        else:
            kind, event = "crash", f"the operator's process exited with status {status}"
        return SimulatorFault(kind, f"{event}\n{_FATAL.sub('', output).strip()}".strip())

    def _take_output(self) -> str:
        size = self._output.seek(0, os.SEEK_END)
        if size == 0:
            return ""
        self._output.seek(max(0, size - _KEPT_OUTPUT_BYTES))
        text = self._output.read().decode(errors="replace")
        self._output.truncate(0)
        self._output.seek(0)
        return text


class WorkerProcess(Worker):
    """A simulator with one operator loaded, which keeps the names of different operators apart."""

    def __init__(self, chip: Chip, runtime: Path, libraries: Sequence[Path]) -> None:
        super().__init__()
        reply = self.ask(("sim", describe_chip(chip), str(runtime), list(map(str, libraries))), _START_SECONDS)
        report = json.loads(reply["definition"])
        if report is None:
            raise CompileError("The operator cannot be used: op_host registers no OpDef with OP_ADD.")
        self.definition = Definition.from_report(report)
