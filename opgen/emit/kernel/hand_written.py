"""The entry, the tiling struct and the tiling function around a hand-written AI Core body."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from opgen.dtypes import DType
from opgen.emit.body_copy import body_copy, body_namespace
from opgen.emit.host.members import members_of
from opgen.emit.host_expression import host_code, includes
from opgen.emit.kernel.arguments import Argument, TypeParameter
from opgen.emit.kernel.dispatch import Key
from opgen.emit.kernel.emitter import KernelEmitter
from opgen.emit.kernel.layout import layout_header
from opgen.emit.kernel.signature_choice import SIGNATURE, SignatureChoice, signature_choice
from opgen.emit.names import Names, identifiers, lower_camel
from opgen.emit.templating import render_template
from opgen.formula import host
from opgen.formula.graph import Host, Level, Node, node
from opgen.formula.hand_written import BodyAnalysis
from opgen.formula.scope import attr_type
from opgen.schedule.tiling_data import Member, Struct

_MOST_ITEMS = 8  # of a list in the tiling struct
_TYPES = {Host.BOOL: DType.BOOL, Host.INT: DType.INT64, Host.FLOAT: DType.FLOAT32}
_CORE_SYNCS = {"SyncAll", "CrossCoreSetFlag", "CrossCoreWaitFlag"}  # these need a kernel of a MIX type
_UB_BYTES = Member("ubBytes", DType.INT64, "of one core's UB")


@dataclass(frozen=True)
class _Field:
    member: Member
    code: str
    count: str = ""  # for a list, the member that has its length


@dataclass(frozen=True)
class _View:
    names: Names
    namespace: str
    includes: list[str]
    fields: list[_Field]
    tensors: list[tuple[str, str]]  # each parameter of the entry, and its element type
    choice: SignatureChoice | None
    output_sizes: list[str]
    cores: str
    max_cores: int | None
    workspace: str
    syncs_cores: bool
    has_block_copies: bool


class HandWrittenKernel(KernelEmitter):
    def tiling_struct(self) -> Struct:
        members = (_UB_BYTES, *(field.member for field in self._fields()))
        return Struct(f"{self.names.op_type}TilingData", "", (*members, SIGNATURE) if self._choice else members)

    def describe(self, tiling_key: int, fields: Mapping[str, Any]) -> str:
        return "the hand-written body"

    @cached_property
    def _choice(self) -> SignatureChoice | None:
        return signature_choice(self.arguments, tuple(self._parameters().values()))

    def files(self) -> dict[str, str]:
        snake, struct, view = self.names.snake, self.tiling_struct(), self._view()
        headers = ["kernel_operator.h", f"{snake}_tiling_data.h"]
        usings = ["namespace AscendC", f"Call = opgen::{struct.name}"]
        return layout_header(f"{snake}_tiling_data", "What the hand-written body knows of a call.", [struct]) | {
            f"op_kernel/{snake}_body.h": body_copy(self.operator, "aicore", headers, usings),
            f"op_kernel/{snake}.cpp": render_template("op_kernel/body_entry.cpp", view),
            f"op_host/{snake}_tiling.cpp": render_template("op_host/body_tiling.cpp", view),
        }

    def _view(self) -> _View:
        spec, analysis = self.operator.spec, self.operator.analysis
        assert isinstance(analysis, BodyAnalysis)
        members, fields = members_of(self.operator), self._fields()
        sizes = {key: host_code(value, members.variables("call.")) for key, value in analysis.sizes.items()}
        elements = {field.code: field.member.name for field in fields}
        tensors = [(each.variable, self._element_type(each)) for each in self.arguments.all]
        return _View(
            self.names,
            body_namespace(self.operator),
            includes([*sizes.values(), *(field.code for field in fields)]),
            fields,
            tensors,
            self._choice,
            [elements[_element_count(members.shapes[name])] for name in spec.outputs],
            sizes.get("cores", ""),
            None if spec.tiling.max_cores == "auto" else spec.tiling.max_cores,
            sizes.get("workspace", ""),
            not _CORE_SYNCS.isdisjoint(identifiers(analysis.sources["aicore"])),
            self.arguments.has_block_copies,
        )

    def _dtypes(self, argument: Argument) -> Key:
        return tuple(signature.dtype_of(argument.tensor) for signature in self.operator.signatures_on("aicore"))

    def _parameters(self) -> dict[Key, TypeParameter]:
        """One for all tensors that have the same dtype in each signature, unless that never changes."""
        found: dict[Key, TypeParameter] = {}
        for argument in sorted(self.arguments.all, key=lambda each: each.may_be_absent):
            if len(set(dtypes := self._dtypes(argument))) > 1:
                found.setdefault(dtypes, TypeParameter(argument.tensor.dtype, f"Type{len(found)}", argument))
        return found

    def _element_type(self, argument: Argument) -> str:
        own = self._dtypes(argument)
        if parameter := self._parameters().get(own):
            return parameter.name if self._choice else parameter.macro
        return own[0].device

    def _fields(self) -> list[_Field]:
        """Each has the name that it has in the call struct, if it is there."""
        spec, members = self.operator.spec, members_of(self.operator)
        scope, variables = members.scope(), members.variables("call.")
        scope.claim(_UB_BYTES.name)

        def valued(name: str, value: Node, doc: str = "") -> Iterator[_Field]:
            code, kind = host_code(value, variables), Host(value.type)
            if kind in host.ITEM_TYPES:
                count = scope.new(f"{name}_length")
                yield _Field(Member(name, _TYPES[host.ITEM_TYPES[kind]], doc, _MOST_ITEMS), code, count)
                yield _Field(Member(count, DType.INT64), f"opcall::Length({code})")
            else:
                yield _Field(
                    Member(name, _TYPES[kind], doc), f"static_cast<float>({code})" if kind is Host.FLOAT else code
                )

        fields = [
            _Field(Member(scope.new(f"{lower_camel(name)}_size"), DType.INT64, "elements"), _element_count(shape))
            for name, shape in members.shapes.items()
        ]
        fields += [_Field(Member(name, DType.INT64), f"call.{name}") for name in members.dims.values()]
        fields += [
            _Field(Member(scope.new(f"{name}_size"), DType.INT64, "the product of those dims"), _element_count(name))
            for name in members.runs.values()
        ]
        fields += [_Field(Member(name, DType.BOOL), f"call.{name}") for name in members.presence.values()]
        for name, attr in spec.attrs.items():
            if attr.type == "dtype":
                continue
            variable = members.attrs.get(name) or scope.new(name)
            value = self.operator.analysis.derived_attrs.get(name)
            value = value or node("attr", (), attr_type(attr.type), name, Level.HOST)
            if attr.type == "str":
                doc = ", ".join(f"{index} for {choice}" for index, choice in enumerate(attr.choices))
                fields += valued(variable, _position(value, attr.choices), doc)
            else:
                fields += valued(variable, value)
        return fields


def _element_count(shape: str) -> str:
    return f"opcall::ElementCount(call.{shape})"


def _position(text: Node, choices: tuple[str, ...]) -> Node:
    position = host.literal(max(len(choices) - 1, 0))
    for index, choice in reversed(list(enumerate(choices[:-1]))):
        position = node("if", (host.equality(text, host.literal(choice)), host.literal(index), position), Host.INT)
    return position
