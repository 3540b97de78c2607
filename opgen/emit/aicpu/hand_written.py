"""What an AI CPU kernel needs to call a hand-written body."""

from collections.abc import Sequence
from dataclasses import dataclass

from opgen.emit.aicpu.types import Alias, SharedTypes, cpp_type
from opgen.emit.body_copy import body_copy, body_namespace
from opgen.emit.names import names_of
from opgen.emit.templating import render_template
from opgen.formula.operator import Operator
from opgen.spec.signatures import Signature

_ELEMENTS = "aicpu_elements.h"


@dataclass(frozen=True)
class _Tensor:
    type: str
    name: str
    source: str


@dataclass(frozen=True)
class _CallView:
    op_type: str
    namespace: str
    tensors: list[_Tensor]
    outputs: range


def files(operator: Operator) -> dict[str, str]:
    """The headers that the kernel includes after its own, by name."""
    names = names_of(operator.spec)
    includes = [f"../op_host/{names.snake}_call.h", _ELEMENTS]
    usings = ["namespace aicpu::opgen", f"Call = {names.call_type}"]
    return {
        f"{names.snake}_aicpu_body.h": body_copy(operator, "aicpu", includes, usings),
    }


def function(
    operator: Operator, signatures: Sequence[Signature]
) -> tuple[str, list[str], list[Alias], str, dict[Signature, str]]:
    """The fields of the kernel's one `Function`, after its name."""
    spec = operator.spec
    declared = [("Input", *each) for each in enumerate(spec.inputs.items())]
    declared += [("Output", *each) for each in enumerate(spec.outputs.items())]
    taken = [[signature.dtype_of(tensor) for _, _, (_, tensor) in declared] for signature in signatures]
    types = SharedTypes(taken, signatures)
    tensors = [
        _Tensor(f"{role}<{types.name(column)}>", name, f"ctx.{role}({index})")
        for (role, index, (name, _)), column in zip(declared, zip(*taken, strict=True), strict=True)
    ]
    view = _CallView(spec.name, body_namespace(operator), tensors, range(len(spec.outputs)))
    text = render_template("op_kernel_aicpu/body_call.cpp", view)
    instances = {}
    for index, signature in enumerate(signatures):
        arguments = ", ".join(cpp_type(column[index]) for column in types.parameters)
        instances[signature] = f"Evaluate<{arguments}>" if arguments else "Evaluate"
    parameters, aliases = list(types.parameters.values()), list(types.aliases.values())
    return "Calls the hand-written body.", parameters, aliases, text, instances
