"""Writes an imported signature as a spec, around a formula that stands in for the real one."""

import json
import keyword
import math
import re
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, count

from opgen.dtypes import DType
from opgen.hardware.socs import FAMILIES
from opgen.importing.msopgen import AttrDefinition, Definition, TensorDefinition
from opgen.spec.scalars import resolve

_Column = tuple[DType, ...]  # a tensor's dtype in each signature

_CORE_FLOATS = (DType.FLOAT16, DType.BFLOAT16, DType.FLOAT32)
_NEVER_ON_CORE = (DType.FLOAT64, DType.COMPLEX64, DType.COMPLEX128)
_LONG_FORMS = {"optional": "optional: true", "dynamic": "list: true"}


class Draft:
    def __init__(self, name: str, definition: Definition) -> None:
        self.name = name
        self.notes = list(definition.notes)
        if name != definition.name:
            self.notes.insert(0, f"the operator {definition.name!r} is renamed {name}")
        self._taken = {each.name for each in definition.inputs + definition.outputs}
        self._taken |= {each.name for each in definition.attrs}
        names = {old: self._unused(f"{old}_") if keyword.iskeyword(old) else old for old in sorted(self._taken)}
        self.notes += [
            f"'{old}' is a keyword in formulas, and is now '{new}'" for old, new in names.items() if old != new
        ]
        self._inputs = [replace(each, name=names[each.name]) for each in definition.inputs]
        self._outputs = [replace(each, name=names[each.name]) for each in definition.outputs]
        self._attrs = [replace(each, name=names[each.name]) for each in definition.attrs]
        self._variables = self._type_variables()
        self._setters = self._dtype_attrs()
        self.notes += [
            f"list the values that '{attr.name}' accepts under its `choices`"
            for attr in self._attrs
            if attr.type == "str"
        ]

    def texts(self) -> Iterator[str]:
        """The spec with ever more dtypes allowed on the AI CPU. The first that compiles is the one to keep."""
        for on_cpu in (_NEVER_ON_CORE, set(DType) - set(_CORE_FLOATS), DType):
            yield "\n\n".join("\n".join(lines) for lines in self._sections(set(on_cpu)) if lines) + "\n"

    def _unused(self, stem: str) -> str:
        name = next(name for name in chain([stem], (f"{stem}{n}" for n in count(2))) if name not in self._taken)
        self._taken.add(name)
        return name

    def _type_variables(self) -> dict[_Column, str]:
        """Tensors that agree in every signature share a variable. One that never varies needs none."""
        columns = dict.fromkeys(tensor.dtypes for tensor in (*self._inputs, *self._outputs))
        varying = [column for at, column in enumerate(columns) if at == 0 or len(set(column)) > 1]
        return {column: self._unused("T") for column in varying}

    def _dtype_attrs(self) -> dict[str, str]:
        """For each dtype attr, the variable that it sets: that of an output which the inputs leave open."""
        setters: dict[str, str] = {}
        known = [tensor.dtypes for tensor in self._inputs]
        for output in self._outputs:
            if len(set(zip(*known, output.dtypes, strict=True))) == len(set(zip(*known, strict=True))):
                continue
            known.append(output.dtypes)
            free = [attr for attr in self._attrs if attr.name not in setters and _may_choose(attr, output.dtypes)]
            old = min(free, key=lambda attr: attr.type != "dtype", default=None)
            if old is None:
                new = AttrDefinition(self._unused(f"{output.name}_dtype"), "dtype", None)
                self._attrs.append(new)
                self.notes.append(f"the inputs leave the dtype of '{output.name}' open, so '{new.name}' is added")
            else:
                default = next((dtype for dtype in output.dtypes if old.default in (dtype, dtype.code)), None)
                new = self._attrs[self._attrs.index(old)] = AttrDefinition(old.name, "dtype", default)
                self.notes.append(f"'{new.name}' is taken to choose the dtype of '{output.name}'")
            setters[new.name] = self._variables[output.dtypes]
        for at, attr in enumerate(self._attrs):
            if attr.type == "dtype" and attr.name not in setters:
                code = attr.default.code if isinstance(attr.default, DType) else None
                self._attrs[at] = AttrDefinition(attr.name, "int", code)
                self.notes.append(f"'{attr.name}' chooses no output's dtype, so it is an int: the dtype's code in CANN")
        return setters

    def _sections(self, on_cpu: set[DType]) -> list[list[str]]:
        dtypes = {dtype for tensor in (*self._inputs, *self._outputs) for dtype in tensor.dtypes}
        soc = next(name for name in ("ascend910b", *FAMILIES) if dtypes <= FAMILIES[name].dtypes)
        notes = [line for note in self.notes for line in _comment(note)]
        return [
            ["# Imported from msopgen's JSON, which gives no formula, shapes or SoC.", *notes],
            ["spec: 1", f"name: {_scalar(self.name)}", "# summary: One sentence for the docs."],
            [f"# Any of {', '.join(FAMILIES)}.", f"socs: [{soc}]"],
            ["# Type variables. Tensors that share one have the same dtype in a call.", *self._dtypes(on_cpu)],
            self._signatures(),
            [
                "# In the order of the C signature. To state a shape, write {dtype: T, shape: [..., H]}.",
                *_section("inputs", map(self._tensor, self._inputs)),
                *_section("outputs", map(self._tensor, self._outputs)),
            ],
            _section("attrs", map(self._attr, self._attrs)),
            [
                "# TODO: this only copies an input. Write the formula, in Python syntax with numpy's names.",
                "compute: |",
                *(f"  {output.name} = {self._stand_in(output)}" for output in self._outputs),
            ],
        ]

    def _dtypes(self, on_cpu: set[DType]) -> list[str]:
        lines = []
        for column, name in self._variables.items():
            core = [dtype for dtype in dict.fromkeys(column) if dtype not in _NEVER_ON_CORE]
            cpu = [dtype for dtype in dict.fromkeys(column) if dtype in on_cpu]
            if cpu:
                lines += [f"{name}:", *[f"  aicore: {_scalar(core)}"] * bool(core), f"  aicpu: {_scalar(cpu)}"]
            else:
                lines.append(f"{name}: {_scalar(core)}")
        return _section("dtypes", lines)

    def _signatures(self) -> list[str]:
        rows = dict.fromkeys(zip(*self._variables, strict=True))
        if len(rows) == math.prod(len(set(column)) for column in self._variables):
            return []
        names = self._variables.values()
        entries = (", ".join(f"{name}: {dtype}" for name, dtype in zip(names, row, strict=True)) for row in rows)
        return ["# The allowed combinations.", *_section("signatures", (f"- {{{entry}}}" for entry in entries))]

    def _tensor(self, tensor: TensorDefinition) -> str:
        dtype = self._variables.get(tensor.dtypes, tensor.dtypes[0])
        more = _LONG_FORMS.get(tensor.param_type)
        return f"{_scalar(tensor.name)}: " + (f"{{dtype: {dtype}, {more}}}" if more else dtype)

    def _attr(self, attr: AttrDefinition) -> str:
        keys: dict[str, object] = {"type": attr.type, "of": self._setters.get(attr.name)}
        if attr.type == "str":
            keys["choices"] = ["TODO" if attr.default is None else attr.default]
        keys["default"] = attr.default
        given = ", ".join(f"{key}: {_scalar(value)}" for key, value in keys.items() if value is not None)
        return f"{_scalar(attr.name)}: {{{given}}}"

    def _stand_in(self, output: TensorDefinition) -> str:
        if any(output.name == each.name and each.param_type != "optional" for each in self._inputs):
            return output.name
        singles, lists = ([each.name for each in self._inputs if each.param_type == k] for k in ("required", "dynamic"))
        if output.param_type == "dynamic" and (lists or singles):
            return lists[0] if lists else f"split({singles[0]}, 2, axis=0)"
        if singles or lists:
            return singles[0] if singles else f"concatenate({lists[0]}, axis=0)"
        return f"0 if {self._inputs[0].name} is None else {self._inputs[0].name}"


def _may_choose(attr: AttrDefinition, dtypes: _Column) -> bool:
    """Many operators take a dtype's code in an int attr such as `dst_type`."""
    is_named_so = attr.type == "int" and re.search("type$", attr.name, re.IGNORECASE) is not None
    has_fitting_default = attr.default is None or any(attr.default in (dtype, dtype.code) for dtype in dtypes)
    return (attr.type == "dtype" or is_named_so) and has_fitting_default


def _section(key: str, lines: Iterable[str]) -> list[str]:
    body = [f"  {line}" for line in lines]
    return [f"{key}:", *body] if body else []


def _comment(note: str) -> list[str]:
    return textwrap.wrap(note, 120, initial_indent="# - ", subsequent_indent="#   ")


def _scalar(value: object) -> str:
    """YAML that reads back as the value."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_scalar, value))}]"
    if isinstance(value, str):
        if re.fullmatch(r"[A-Za-z_]\w*", value, re.ASCII) and isinstance(resolve(value), str):
            return value
        return '"' + "".join(_escaped(character) for character in value) + '"'
    if isinstance(value, float) and not math.isfinite(value):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    return json.dumps(value)


def _escaped(character: str) -> str:
    if character in '"\\':
        return f"\\{character}"
    return character if character.isprintable() else f"\\U{ord(character):08x}"
