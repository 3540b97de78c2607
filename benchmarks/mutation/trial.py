"""One random spec, whose generated cases its mutants meet."""

import itertools
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, Literal

import yaml

from benchmarks.mutation import formulas, sources
from benchmarks.mutation.specs import RandomSpec, random_spec
from benchmarks.mutation.witness import any_calls, calls_that_take, find_witness
from opgen import pipeline
from opgen.errors import SpecError
from opgen.sim import CompileError
from opgen.verify.cases.case import Case
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.generated import generated_cases
from opgen.verify.cases.stated import Example
from opgen.verify.forms import Form
from opgen.verify.harness import Harness, choose_chip
from opgen.verify.running import run_case

_TRIES = 12


@dataclass(frozen=True)
class Finding:
    seed: int
    family: str
    kind: str
    # "unchanged": it passed, and no call was found on which it is wrong. "broken": the original fails too.
    verdict: Literal["killed", "survived", "unchanged", "broken"]
    change: str
    evidence: str
    spec: str


def _cases(harness: Harness) -> Iterator[Case]:
    """A random formula is often badly conditioned, so no standard applies: only the formula's own bounds kill."""
    for case in generated_cases(harness):
        if not isinstance(case, Example):
            yield replace(case, standards=()) if isinstance(case, Computation) else case


def _text(document: Mapping[str, Any]) -> str:
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None, width=200)


def _compiled(document: Mapping[str, Any], folder: Path) -> pipeline.Compiled:
    (path := folder / "mutated.yaml").write_text(_text(document))
    return pipeline.compile_spec(path)


def _files(compiled: pipeline.Compiled) -> dict[str, str]:
    return pipeline.render([compiled])["mutated"]


def _harness(compiled: pipeline.Compiled, files: Mapping[str, str]) -> Harness:
    paths = compiled.kernel
    return Harness(compiled.operator, files, choose_chip(compiled.operator, None), paths)


def try_spec(seed: int, per_side: int = 2) -> list[Finding]:
    """With so many mutants of the formula, and as many of the C++. Kinds take turns from seed to seed."""
    random, family = Random(seed), ("elementwise", "rows")[seed % 2]
    with tempfile.TemporaryDirectory() as name:
        while True:
            with suppress(SpecError):
                spec = random_spec(random, family)
                compiled = _compiled(spec.document, Path(name))
                break
        found = Finding(seed, family, "", "broken", "", "", _text(spec.document))
        with closing(_harness(compiled, _files(compiled))) as original:
            trial = _Trial(spec, compiled, original, Path(name), found)
            turns = range(seed // 2 * per_side, (seed // 2 + 1) * per_side)
            formula_kinds = [formulas.KINDS[turn % len(formulas.KINDS)] for turn in turns]
            source_kinds = [list(sources.RULES)[turn % len(sources.RULES)] for turn in turns]
            each_kind = [trial.of_formula(kind, Random(f"{seed} {at} {kind}")) for at, kind in enumerate(formula_kinds)]
            each_kind += [trial.of_source(kind, Random(f"{seed} {at} {kind}")) for at, kind in enumerate(source_kinds)]
            return [finding for findings in each_kind for finding in itertools.islice(findings, 1)]


@dataclass
class _Trial:
    """A mutant is drawn again if no call reaches it, or if it is too easy: it does not build, or refuses a call."""

    spec: RandomSpec
    compiled: pipeline.Compiled
    original: Harness
    folder: Path
    blank: Finding

    def __post_init__(self) -> None:
        self._cases = _cases(self.original)  # made once, and only as far as a mutant gets

    def of_formula(self, kind: str, random: Random) -> Iterator[Finding]:
        for _ in range(_TRIES):
            mutant = formulas.formula_mutant(random, self.spec, kind)
            with suppress(SpecError):
                compiled = _compiled({**self.spec.document, "compute": mutant.compute}, self.folder)
                calls = partial(calls_that_take, self.original, self.spec, compiled.operator.spec, mutant.branch)
                if next(calls(), None):
                    finding = self._judged(f"formula, {kind}", mutant.change, _files(compiled), calls())
                    if finding.verdict != "killed" or " returned " not in finding.evidence:
                        yield finding

    def of_source(self, kind: str, random: Random) -> Iterator[Finding]:
        assert isinstance(self.original.sources, Mapping)
        for _ in range(_TRIES):
            if mutant := sources.source_mutant(random, self.original.sources, kind):
                with suppress(CompileError):
                    yield self._judged(f"C++, {kind}", mutant.change, mutant.files, any_calls(self.original, self.spec))

    def _judged(self, kind: str, change: str, files: Mapping[str, str], calls: Iterable[Form]) -> Finding:
        finding = replace(self.blank, kind=kind, change=change)
        with closing(_harness(self.compiled, files)) as mutant:
            mutant.ranges = self.original.ranges
            self._cases, cases = itertools.tee(self._cases)
            for case in cases:
                if (outcome := run_case(case, mutant, 0).outcome).status == "failed":
                    passes = run_case(case, self.original, 0).outcome.status == "passed"
                    evidence = f"{case.name}: {case.description}: {outcome.message}"
                    return replace(finding, verdict="killed" if passes else "broken", evidence=evidence)
            witness = find_witness(self.original, mutant, calls)
        return replace(finding, verdict="survived" if witness else "unchanged", evidence=witness)
