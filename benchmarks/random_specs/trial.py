"""Builds one spec, and compares its calls with the golden on each of its SoCs."""

import copy
import os
import re
import tempfile
import traceback
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.random_specs.building import QuickBuilder, find_clang
from opgen import pipeline, sim
from opgen.errors import OpgenError, SpecError
from opgen.hardware.socs import find_chip
from opgen.spec import model
from opgen.verify.cases.case import Case, Settled, refusal_of
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.generated import generated_cases
from opgen.verify.cases.stated import Example, stated_form
from opgen.verify.data.ranges import typical_values
from opgen.verify.forms import Form
from opgen.verify.golden import InvalidCall, groups_input, plan_call
from opgen.verify.harness import Harness
from opgen.verify.layouts import Layout
from opgen.verify.outcomes import Outcome
from opgen.verify.running import run_case
from opgen.verify.values import Landmarks, Sprinkled

Document = Mapping[str, Any]

_LACKING_DTYPE = re.compile(r"the AI Core of (\w+) cannot compute (.*?) exactly")
_SIZE_LIMIT = re.compile(r"more than \d+ axes|at most \d+")


@dataclass(frozen=True)
class Failure:
    kind: str  # the same for failures that look alike
    soc: str
    case: str
    message: str


@dataclass
class Report:
    """What came of one spec."""

    failures: list[Failure] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)  # those that are allowed
    passed: dict[str, int] = field(default_factory=dict)  # the number of cases, for each SoC
    paths: dict[str, list[str]] = field(default_factory=dict)  # the engines and strategies that they took
    is_telling: bool = False  # whether every output had, in some case, values that could show a wrong kernel
    cpu_seconds: float = 0

    def fail(self, message: str, soc: str = "", case: str = "", kind: str = "") -> None:
        self.failures.append(Failure(kind or _kind_of(message), soc, case, message))


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def spec_text(document: Document) -> str:
    return yaml.dump(dict(document), Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=120)


def try_spec(
    document: Document, doubtful: Sequence[Document] = (), *, quickly: bool = False, thoroughly: bool = False
) -> Report:
    """Runs the stated and the doubtful calls and, if `thoroughly`, all that `opgen test` derives."""
    report, started = Report(), sum(os.times()[:4])
    with tempfile.TemporaryDirectory(prefix="opgen-random-") as name, np.errstate(all="ignore"):
        try:
            compiled = _compiled(document, Path(name), report)
            clang = find_clang() if quickly else None
            (sources,) = pipeline.render([compiled], is_formatted=clang is None).values()
            builder = QuickBuilder(clang, sources, Path(name)) if clang else None
            telling: set[str] = set()
            for soc in compiled.operator.spec.socs:
                with closing(_Harness(compiled, sources, soc, builder)) as harness:
                    telling |= _run(
                        harness, [*_cases(harness, doubtful), *(_derived(harness) if thoroughly else ())], report
                    )
            report.is_telling = telling >= compiled.operator.spec.outputs.keys()
        except OpgenError as error:
            report.fail(str(error).replace(f"{name}/", ""))
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            report.fail(
                traceback.format_exc(), kind=f"{type(error).__name__} in {Path(place.filename).name}, {place.name}"
            )
    report.cpu_seconds = round(sum(os.times()[:4]) - started, 2)
    return report


def _compiled(document: Document, folder: Path, report: Report) -> pipeline.Compiled:
    """Where an AI Core lacks a dtype, that is noted, and the AI CPU takes its place."""

    def compile_with(*engines: str) -> pipeline.Compiled:
        changed = copy.deepcopy(dict(document))
        if engines:
            changed["dtypes"]["T"] = dict.fromkeys(engines, changed["dtypes"]["T"]["aicore"])
        if engines == ("aicore",):
            changed.pop("fallback", None)
        (path := folder / "random_formula.yaml").write_text(spec_text(changed))
        return pipeline.compile_spec(path)

    try:
        compiled = compile_with()
        if any("aicpu" in served.values() for served in compiled.operator.support.values()):
            compile_with("aicore")  # for the reason
    except SpecError as error:
        problems = re.findall(r"^\S+:\d+:\d+: (.*)", str(error), re.MULTILINE)
        lacking = [_LACKING_DTYPE.search(problem) for problem in problems]
        if not lacking or not all(lacking):
            raise
        report.refusals += dict.fromkeys(f"{each[1]}: {each[2]}" for each in lacking if each)
        compiled = compile_with("aicore", "aicpu")
    return compiled


class _Harness(Harness):
    def __init__(
        self, compiled: pipeline.Compiled, sources: Mapping[str, str], soc: str, builder: QuickBuilder | None
    ) -> None:
        self._builder = builder
        super().__init__(compiled.operator, sources, find_chip(soc), compiled.kernel)

    def _build(self) -> sim.BuiltOperator:
        if self._builder is None:
            return super()._build()
        return self._builder.build(self.chip, self.operator.kernel_variants(self.family.name))


def _cases(harness: Harness, doubtful: Sequence[Document]) -> Iterator[Case]:
    """A random formula is often badly conditioned, so no standard applies: only the formula's own bounds."""
    spec = harness.spec
    calls = [(each, True) for each in spec.tests.cases] + [(model.Case(**each), False) for each in doubtful]
    for signature in harness.support:
        valid: Form | None = None
        for call, is_stated in calls:
            form, given = stated_form(spec, signature, call)
            try:
                harness.predict(form)
            except InvalidCall as reason:
                if is_stated and not _may_be_refused(harness, form, reason):
                    yield Settled(
                        call.name, str(form), Outcome("failed", f"the golden refuses a stated call: {reason}")
                    )
                elif valid and not groups_input(spec):  # what a loop finds wrong with a group is not refused
                    yield refusal_of(harness, f"{call.name}-refused", form, reason, valid)
                continue
            valid = valid or form
            yield from _variations(harness, Computation(call.name, form, typical_values(spec) | given), given.keys())


def _may_be_refused(harness: Harness, form: Form, reason: InvalidCall) -> bool:
    """For a size limit, or by this SoC alone."""
    try:
        plan_call(harness.spec, form.inputs, form.attrs, form.signature, {}, form.ends)
    except InvalidCall:
        return bool(_SIZE_LIMIT.search(str(reason)))
    return True


def _variations(harness: Harness, case: Computation, fixed: Collection[str]) -> Iterator[Computation]:
    """One chip has few cores where the other has all, and so more tiles for each."""
    spec, is_first = harness.spec, harness.family.name == harness.spec.socs[0]
    yield replace(case, core_count=3) if case.name == ("wide" if is_first else "tall") else case
    if case.name.startswith("small"):
        special = {
            name: Sprinkled(usual, Landmarks((), 2), 0.1)
            for name, usual in case.values.items()
            if name not in fixed and not spec.inputs[name].scalar
        }
        absent = tuple(name for name, tensor in spec.outputs.items() if tensor.optional)
        yield replace(case, name=f"{case.name}-special", values={**case.values, **special})
        if case.name == "small":
            layouts = dict.fromkeys([*special, *spec.outputs], Layout.STRIDED if is_first else Layout.OFFSET)
            yield replace(case, name="small-layout", layouts=layouts, absent_outputs=absent, core_count=1)


def _derived(harness: Harness) -> Iterator[Case]:
    for case in generated_cases(harness):
        if not isinstance(case, Example) and "/spec-" not in case.name:
            yield replace(case, standards=()) if isinstance(case, Computation) else case


def _run(harness: Harness, cases: Sequence[Case], report: Report) -> set[str]:
    """Returns the outputs that were telling."""
    soc, paths, telling = harness.family.name, set[str](), set[str]()
    report.passed[soc] = 0
    for case in cases:
        outcome = run_case(case, harness, 0).outcome
        if outcome.status == "failed":
            report.fail(f"{outcome.message}\n{case.description}", soc, case.name)
        elif outcome.status == "passed":
            report.passed[soc] += 1
            paths.update(path.name for path in outcome.paths if path.kind in ("engines", "strategies"))
            telling.update(outcome.telling)
    report.paths[soc] = sorted(paths)
    return telling


def _kind_of(message: str) -> str:
    """The line that says most, without what is particular to a spec."""
    lines = message.splitlines()
    line = next((each.partition(" error: ")[2] for each in lines if " error: " in each), lines[0])
    line = re.sub(r"^\S+:\d+: ", "", line)
    return re.sub(r"\[[^\]]*\]|'[^']*'|\b(?![15]6\d{4}\b)[a-zA-Z_]*\d[\w.]*", "_", line)[:120]
