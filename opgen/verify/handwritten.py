"""An operator's folder that opgen did not generate, entered at its aclnn function or at its tiling and kernel."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from opgen import sim
from opgen.errors import KernelFault, UsageError
from opgen.formula.operator import Operator
from opgen.hardware.socs import Chip
from opgen.spec.arguments import aclnn_functions
from opgen.spec.cann_names import attr_names
from opgen.spec.model import Spec
from opgen.spec.naming import snake_case
from opgen.spec.signatures import Signature
from opgen.verify.cases.case import Case, Settled
from opgen.verify.cases.computation import Computation
from opgen.verify.cases.host_paths import EmptyLaunch
from opgen.verify.cases.tolerance import BluntTolerance
from opgen.verify.coverage import KernelPaths
from opgen.verify.golden import owner
from opgen.verify.harness import Arguments, Harness
from opgen.verify.outcomes import Outcome
from opgen.verify.values import Array

_NO_DRY_RUN = "the tiling reads the values of an input, and a dry run has none"


def has_aclnn(folder: Path, spec: Spec, includes: Sequence[Path]) -> bool:
    """Whether the folder has the spec's aclnn function, built on nothing that the simulator lacks."""
    function, sources = aclnn_functions(spec)[0], sim.read_sources(folder)
    api = {path: text for path, text in sources.items() if path.startswith("op_api/")}
    found = re.search(rf"\b{function.name}GetWorkspaceSize\s*\(([^()]*)\)\s*\{{", "".join(api.values()))
    has_headers = all(any((each / name).is_file() for each in includes) for name in sim.unknown_includes(api, sources))
    return bool(found and found[1].count(",") == len(function.arguments) + 1 and has_headers)


class FolderHarness(Harness):
    """The folder's own OpDef says which kernels there are, since it may not be the one that the spec gives."""

    def __init__(
        self,
        operator: Operator,
        sources: Path,
        chip: Chip,
        kernel_paths: KernelPaths | None,
        tree: sim.Tree,
        **options: Any,
    ) -> None:
        self._tree = tree
        super().__init__(operator, sources, chip, kernel_paths, **options)

    def _build(self) -> sim.BuiltOperator:
        return sim.build_operator(self.sources, self.chip, tree=self._tree)

    def misnamed_function(self) -> str:
        """Why CANN's operator compiler would not find the kernel, if it would not. It looks after preprocessing."""
        entry, definition = self.built.entry, self.simulator.definition
        wanted = snake_case(definition.op_type)
        if entry is None or entry.name == wanted or "opInterface.value" in definition.settings:
            return ""
        if re.search(rf"#\s*define\s+{entry.name}\s+{wanted}\b", "\n".join(self.built.sources.values())):
            return ""
        return (
            f"{entry.path}: the kernel function is named {entry.name}, but CANN's compiler looks for {wanted}, and "
            f'refuses the operator. Rename it, or add ExtendCfgInfo("opInterface.value", "{entry.name}") to the '
            "AI Core config of the OpDef."
        )

    def misnamed_file(self) -> str:
        """The same for the file, which a tree such as ops-nn can also name in its CMake files."""
        entry, definition = self.built.entry, self.simulator.definition
        wanted = snake_case(definition.op_type)
        if entry is None or (stem := Path(entry.path).stem) == wanted or "opFile.value" in definition.settings:
            return ""
        return (
            f"the kernel is in {entry.path}, but CANN's build looks for {wanted}.cpp. Unless your build names the file "
            f'itself, rename it, or add ExtendCfgInfo("opFile.value", "{stem}") to the AI Core config of the OpDef.'
        )


class KernelHarness(FolderHarness):
    """It serves the signatures that the spec and the folder's OpDef both have."""

    def __init__(self, operator: Operator, *arguments: Any, **options: Any) -> None:
        super().__init__(operator, *arguments, **options)
        definition = self.simulator.definition
        self.support = {signature: "aicore" for signature in self.support if self._variant(signature, definition)}
        self.operator = replace(operator, support={self.family.name: self.support})
        self.has_example = False
        defined = {attr.name for attr in definition.attrs}
        self._attrs = {name for name, given in attr_names(self.spec).items() if given in defined}
        self._spec_names = dict(zip(definition.outputs, self.spec.outputs, strict=True))
        self._spec_names |= zip(definition.inputs, self.spec.inputs, strict=True)

    def _build(self) -> sim.BuiltOperator:
        def variants(definition: sim.Definition) -> list[dict[str, Any]]:
            found = [variant for signature in self.support if (variant := self._variant(signature, definition))]
            if not found:
                raise UsageError(f"{self.sources}: the OpDef has none of the spec's dtypes on {self.family.name}")
            return found

        return sim.build_operator(self.sources, self.chip, variants, with_api=False, tree=self._tree)

    def _variant(self, signature: Signature, definition: sim.Definition) -> dict[str, Any] | None:
        spec = self.spec
        if not definition.inputs + definition.outputs:
            raise UsageError(f"{self.sources}: the OpDef has no AI Core config for {self.family.name}")
        if (len(definition.inputs), len(definition.outputs)) != (len(spec.inputs), len(spec.outputs)):
            raise UsageError(
                f"{self.sources}: the OpDef has ({', '.join(definition.inputs)}) -> ({', '.join(definition.outputs)}), "
                f"but the spec has ({', '.join(spec.inputs)}) -> ({', '.join(spec.outputs)})"
            )
        dtypes = (signature.dtype_of(tensor) for tensor in (*spec.inputs.values(), *spec.outputs.values()))
        variant = dict(zip(definition.inputs + definition.outputs, dtypes, strict=True))
        return variant if variant in definition.variants else None

    def input_argument(self, name: str, array: Array) -> Any:
        return (
            sim.Tensor(array.reshape(1))
            if self.spec.inputs[owner(name)].scalar
            else super().input_argument(name, array)
        )

    def _enter(self, arguments: Arguments, inplace: bool, plan: bool, options: dict[str, Any]) -> sim.CallResult:
        if plan and self.simulator.definition.read_inputs:
            raise KernelFault(_NO_DRY_RUN)
        scalars = {name: each for name, each in arguments.items() if isinstance(each, sim.Scalar)}
        tensors = {name: sim.Placeholder((1,), scalar.dtype) for name, scalar in scalars.items()}
        result = self.launch(arguments | tensors, plan=plan, **options)
        return replace(result, launches=tuple(map(self._renamed, result.launches)))

    def _renamed(self, launch: sim.Launch) -> sim.Launch:
        ranges = (replace(each, tensor=self._spec_names.get(each.tensor, each.tensor)) for each in launch.gm_ranges)
        return replace(launch, gm_ranges=tuple(ranges))

    def reachable(self, cases: Iterable[Case]) -> Iterator[Case]:
        """Leaves out what only an aclnn function does: refusals, views, promotion, empty calls and the AI CPU."""
        for case in cases:
            if isinstance(case, Settled) and case.outcome.message == _NO_DRY_RUN:
                yield replace(case, outcome=Outcome("skipped", _NO_DRY_RUN))
            elif isinstance(case, Settled | BluntTolerance):
                yield case
            elif isinstance(case, EmptyLaunch):
                yield replace(case, may_refuse=True)
            elif isinstance(case, Computation) and not case.absent_outputs:
                call = self.predict(case.form)
                is_exact = all(
                    info.dtype is call.signature.dtype_of(self.spec.inputs[owner(name)])
                    for name, info in case.form.inputs.items()
                )
                is_default = all(
                    name in self._attrs or value == self.spec.attrs[name].default or self.spec.attrs[name].of
                    for name, value in case.form.attrs.items()
                )
                is_empty = any(0 in info.shape for info in call.outputs.values())
                if is_exact and is_default and not is_empty and not call.falls_back:
                    yield replace(case, layouts={}, inplace=False)
