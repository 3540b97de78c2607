"""A profile as one HTML page, with its pictures in SVG."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from opgen.emit.templating import render_template
from opgen.perf.estimate import Profile
from opgen.perf.replay import PIPES
from opgen.perf.timeline import Span, spans_of

WIDTH = 900  # of each plot, in the SVG's units
_MOST_BOXES = 20_000
_ZOOMED_LOADS = 8
_ROOF_HEIGHT = 260
_ROOF_DECADES = 3


@dataclass(frozen=True)
class _Box:
    x: float
    width: float
    row: int
    kind: str  # its CSS class
    tip: str
    label: str = ""


@dataclass(frozen=True)
class _Timeline:
    title: str
    boxes: list[_Box]
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class _Roofline:
    roof: str  # the points of a polyline
    point: tuple[float, float]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class _PageView:
    facts: Mapping[str, Any]
    summary: Sequence[tuple[str, str]]
    pipes: Sequence[str]
    timelines: list[_Timeline]
    cores: list[_Box]
    core_ticks: list[tuple[float, str]]
    ub: list[_Box]
    roofline: _Roofline | None
    width: int = WIDTH
    roof_height: int = _ROOF_HEIGHT


def page(profile: Profile, facts: Mapping[str, Any], summary: Sequence[tuple[str, str]]) -> str:
    """`facts` are those of `opgen profile --json`, and `summary` the lines that it prints."""
    spans = spans_of(profile, profile.last_core, _MOST_BOXES)
    end = max((span.end_us for span in spans), default=profile.estimated_us)
    extent = "its first instructions" if len(spans) == _MOST_BOXES else "which ends last"
    timelines = [_timeline(f"Core {profile.last_core}, {extent}", spans, 0, end, profile.launch_us)]
    loads = [span for span in spans if span.pipe == "MTE2"]
    if len(loads) > 3 * _ZOOMED_LOADS:
        begin, stop = (loads[len(loads) // 2 + step].begin_us for step in (0, _ZOOMED_LOADS))
        timelines.append(_timeline("A few tiles from the middle", spans, begin, stop, 0))
    view = _PageView(
        facts,
        summary,
        PIPES,
        timelines,
        _cores(profile),
        _ticks(0, profile.estimated_us),
        _ub_map(facts),
        _roofline(profile),
    )
    return render_template("profile.html", view)


def _ticks(begin: float, end: float) -> list[tuple[float, str]]:
    power = 10.0 ** math.floor(math.log10((end - begin) / 4))
    step = next(power * factor for factor in (1, 2, 5, 10) if (end - begin) / (power * factor) <= 9)
    values = (step * number for number in range(math.ceil(begin / step), math.floor(end / step) + 1))
    return [((value - begin) / (end - begin) * WIDTH, f"{value:g} µs") for value in values]


def _timeline(title: str, spans: Sequence[Span], begin: float, end: float, launch_us: float) -> _Timeline:
    def box(start: float, stop: float, row: int, kind: str, tip: str, label: str) -> _Box:
        left, right = ((min(max(time, begin), end) - begin) / (end - begin) * WIDTH for time in (start, stop))
        return _Box(left, right - left, row, kind, tip, label if right - left > 7.5 * len(label) else "")

    boxes = [box(0, launch_us, 0, "launch", "launch", "launch")] if launch_us else []
    for span in spans:
        if span.end_us > begin and span.begin_us < end:
            tip = f"{span.name} at {span.source}: {span.amount}, {span.end_us - span.begin_us:.3f} µs"
            boxes.append(box(span.begin_us, span.end_us, PIPES.index(span.pipe), span.pipe, tip, span.name))
    return _Timeline(title, boxes, _ticks(begin, end))


def _cores(profile: Profile) -> list[_Box]:
    scale = WIDTH / profile.estimated_us
    boxes = []
    for core, end in enumerate(profile.replayed.cores["end"].tolist()):
        moved = sum(each.moved_bytes for each in profile.launch.gm_ranges if each.core == core)
        tip = f"core {core}: {moved:,} bytes, ends at {profile.launch_us + end:.2f} µs"
        boxes.append(_Box(profile.launch_us * scale, end * scale, core, "core", tip))
    return boxes


def _ub_map(facts: Mapping[str, Any]) -> list[_Box]:
    scale = WIDTH / facts["available_ub_bytes"]
    boxes = []
    for buffer in facts["ub_map"]:
        name, width = buffer["name"] or buffer["position"], buffer["bytes"] * scale
        tip = f"{name}: {buffer['bytes']:,} bytes, from {buffer['source']}"
        for copy in range(buffer["count"]):
            left = buffer["offset"] * scale + copy * width
            boxes.append(_Box(left, width, 0, buffer["position"], tip, name if width > 7.5 * len(name) else ""))
    return boxes


def _roofline(profile: Profile) -> _Roofline | None:
    """Vector cycles for each byte, against the share of all cores' cycles that do the formula's work."""
    work, machine = profile.work, profile.machine
    if not work.vector_cycles:
        return None
    floors = work.floors_us(machine, machine.chip.vector_cores)
    intensity = work.vector_cycles / work.gm_bytes
    ridge = intensity * floors["memory"] / floors["vector"]
    share = floors["vector"] / profile.estimated_us
    low, high = math.floor(math.log10(min(intensity, ridge))) - 1, math.ceil(math.log10(max(intensity, ridge))) + 1
    decades = max(_ROOF_DECADES, math.ceil(-math.log10(share)))

    def x(value: float) -> float:
        return (math.log10(value) - low) / (high - low) * WIDTH

    def y(value: float) -> float:
        return -math.log10(value) / decades * _ROOF_HEIGHT

    corners = [max(10.0**low, ridge * 10.0**-decades), ridge, 10.0**high]
    return _Roofline(
        " ".join(f"{x(value):.1f},{y(min(value / ridge, 1)):.1f}" for value in corners),
        (x(intensity), y(share)),
        [(x(10.0**power), f"{10.0**power:g}") for power in range(low, high + 1)],
        [(y(10.0**-power), f"{100 * 10.0**-power:g}%") for power in range(decades + 1)],
    )
