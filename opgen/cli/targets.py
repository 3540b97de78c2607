"""Decides which operators `opgen test` runs, on which chips, and with which rows of which case files."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opgen import pipeline
from opgen.cli.jobs import Job, Options
from opgen.emit.prefixed_sources import source_folder
from opgen.errors import SpecError, UsageError
from opgen.formula.operator import Operator
from opgen.hardware.socs import find_chip
from opgen.resources import CATALOGUE
from opgen.spec.finding import find_specs, specs_in
from opgen.spec.loader import read_spec
from opgen.spec.settings import load_settings
from opgen.verify.casefiles import read_rows
from opgen.verify.casefiles.binding import case_name
from opgen.verify.casefiles.row import Row, name_key
from opgen.verify.casefiles.translation import operator_names
from opgen.verify.harness import choose_chip
from opgen.verify.outcomes import Outcome, Result, Suite

ALL_SOCS = "all"


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    skipped: list[Suite] = field(default_factory=list)  # what is known not to run before anything is compiled
    notes: list[str] = field(default_factory=list)


class Planner:
    def __init__(self, names: Sequence[str], socs: Sequence[str], options: Options) -> None:
        self.names, self.socs, self.options = names, socs, options
        self.plan = Plan()
        for soc in socs:
            if soc != ALL_SOCS:
                _ = find_chip(soc).family  # a bad name is an error even if no spec is left to run on it

    def generated(self) -> Plan:
        operators = _operators(find_specs(self.names))
        for operator in operators:
            self._add(operator, (), strict=len(operators) == 1)
        return self.plan

    def from_files(self, paths: Sequence[Path], lines: Sequence[int]) -> Plan:
        files = [chosen_rows(file, lines) for path in paths for file in _case_files(path)]
        wanted = {name_key(row.operator) for rows in files for row in rows}
        operators = _operators(find_specs(self.names) if self.names else _specs_for(wanted))
        by_name = {name_key(name): each for each in reversed(operators) for name in operator_names(each.spec)}
        by_name |= {name_key(name): each for each in reversed(operators) for name in (each.path.stem, each.spec.name)}
        if self.names and len(operators) == 1:
            by_name[""] = operators[0]
            # One spec and one operator's rows: the user means them to meet, whatever each is called.
            if len(wanted) == 1 and wanted.isdisjoint(by_name):
                by_name[wanted.pop()] = operators[0]
                other = next(row.operator for rows in files for row in rows)
                self.plan.notes.append(f"the rows name the operator {other}; they are run on {operators[0].spec.name}")
        for rows in files:
            for key in dict.fromkeys(name_key(row.operator) for row in rows):
                group = tuple(row for row in rows if name_key(row.operator) == key)
                if key in by_name:
                    self._add(by_name[key], group, strict=len(operators) == 1)
                else:
                    self._skip(group[0].operator or "?", "", group, self._why_no_spec(group[0]))
        return self.plan

    def _why_no_spec(self, row: Row) -> str:
        if not row.operator:
            return "the row names no operator; name one SPEC"
        return "the row is for another operator" if self.names else f"there is no spec named {row.operator}"

    def _add(self, operator: Operator, rows: tuple[Row, ...], *, strict: bool) -> None:
        """Among several operators, one that does not list a SoC is skipped. For one alone that is an error."""
        if self.options.source is not None:
            source_folder(self.options.source.folder, operator)
        socs = [each for soc in self.socs for each in (operator.spec.socs if soc == ALL_SOCS else [soc])]
        for chip in dict.fromkeys(map(find_chip, socs or operator.spec.socs[:1])):
            if strict or chip.family.name in operator.spec.socs:
                self.plan.jobs.append(Job(operator.path, choose_chip(operator, chip.name).name, self.options, rows))
            else:
                self._skip(operator.spec.name, chip.name, rows, f"the spec does not list {chip.family.name}")

    def _skip(self, operator: str, chip: str, rows: Sequence[Row], reason: str) -> None:
        results = [Result(name, "", Outcome("skipped", reason)) for name in [case_name(row) for row in rows] or ["all"]]
        self.plan.skipped.append(Suite(operator, chip, str(rows[0].record.path) if rows else None, results))


def _specs_for(wanted: set[str]) -> list[Path]:
    """The project's specs come before the catalogue's, and a spec's own name before one that it gives to other rows."""
    paths = [*specs_in(load_settings().specs), *specs_in(CATALOGUE)]
    found = {name_key(path.stem): path for path in reversed(paths) if name_key(path.stem) in wanted}
    for path in paths:
        if wanted - {""} <= found.keys():
            break
        with contextlib.suppress(SpecError):
            if spec := read_spec(path).spec:
                found = dict.fromkeys(wanted & {*map(name_key, (spec.name, *operator_names(spec)))}, path) | found
    return [path for path in dict.fromkeys(paths) if path in found.values()]


def _operators(paths: Sequence[Path]) -> list[Operator]:
    """Raises one error for all bad specs, before any time goes into the good ones."""
    operators: list[Operator] = []
    errors: list[str] = []
    for path in paths:
        try:
            operators.append(pipeline.compile_spec(path).operator)
        except SpecError as error:
            errors.append(str(error))
    if errors:
        raise SpecError("\n".join(errors))
    return operators


def _case_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = sorted(path.rglob("*.csv"))
    if not files:
        raise UsageError(f"{path}: the folder has no .csv file")
    return files


def chosen_rows(path: Path, lines: Sequence[int]) -> list[Row]:
    rows = read_rows(path)
    starts = [row.record.line for row in rows]
    for line in lines:
        if line not in starts:
            span = f"its rows are on lines {starts[0]} to {starts[-1]}" if starts else "it has no rows"
            raise UsageError(f"{path}:{line}: no row starts on this line; {span}")
    return [row for row in rows if not lines or row.record.line in lines]
