"""What each pipe did when, for drawing and as a Chrome trace."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np

from opgen.perf.estimate import Profile
from opgen.perf.replay import PIPES
from opgen.sim import PIPE_CODES

MOST_EXPORTED_SPANS = 200_000


@dataclass(frozen=True)
class Span:
    pipe: str
    name: str
    source: str
    amount: str
    begin_us: float  # from the start of the launch
    end_us: float


def spans_of(profile: Profile, core: int, most: int) -> list[Span]:
    """The first instructions of one core."""
    trace, times = profile.launch.trace, profile.replayed.spans
    assert trace is not None and times is not None
    chosen = np.flatnonzero((trace.events["core"] == core) & (times[:, 1] > 0))[:most]
    fields = trace.events[chosen][["pipe", "name", "file", "line", "rows", "row_bytes", "elements"]].tolist()
    return [
        Span(
            PIPES[PIPE_CODES.index(pipe)],
            trace.names[name],
            f"{PurePath(trace.names[file]).name}:{line}",
            f"{rows * row_bytes} bytes" if rows else f"{elements} elements",
            *(times[index] + profile.launch_us).tolist(),
        )
        for index, (pipe, name, file, line, rows, row_bytes, elements) in zip(chosen, fields, strict=True)
    ]


def chrome_trace(profile: Profile) -> dict[str, Any]:
    """In the Trace Event Format, which Perfetto opens. Of a long run, each core keeps its first instructions."""
    return {"traceEvents": list(_events(profile)), "displayTimeUnit": "ns"}


def _events(profile: Profile) -> Iterator[dict[str, Any]]:
    for core in range(profile.launch.block_dim):
        yield {"ph": "M", "name": "process_name", "pid": core, "args": {"name": f"core {core} (estimate)"}}
        for number, pipe in enumerate(PIPES):
            yield {"ph": "M", "name": "thread_name", "pid": core, "tid": number, "args": {"name": pipe}}
        yield {"ph": "X", "name": "launch", "pid": core, "tid": 0, "ts": 0, "dur": profile.launch_us}
        for span in spans_of(profile, core, MOST_EXPORTED_SPANS // profile.launch.block_dim):
            yield {
                "ph": "X",
                "name": span.name,
                "pid": core,
                "tid": PIPES.index(span.pipe),
                "ts": round(span.begin_us, 4),
                "dur": round(round(span.end_us, 4) - round(span.begin_us, 4), 4),
                "args": {"source": span.source, "amount": span.amount},
            }
