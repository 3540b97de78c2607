"""A model of CANN that compiles an operator's sources unchanged, and runs them from the aclnn entry points."""

from opgen.sim.arguments import (
    FORMAT_FRACTAL_NZ,
    FORMAT_ND,
    Argument,
    Each,
    FloatArray,
    Group,
    IntArray,
    Placeholder,
    Scalar,
    SparseTensor,
    Tensor,
    TensorList,
)
from opgen.sim.build import BuiltOperator, build_helper, build_operator, run_example
from opgen.sim.compiler import CompileError, read_sources
from opgen.sim.results import CallResult, Definition, GmRange, Launch, SimulatorFault, UbBuffer
from opgen.sim.runtime import unknown_includes
from opgen.sim.simulator import Simulator
from opgen.sim.staging import POISON_BYTE
from opgen.sim.traces import PIPE_CODES, Trace
from opgen.sim.trees import Tree

__all__ = [
    "FORMAT_FRACTAL_NZ",
    "FORMAT_ND",
    "PIPE_CODES",
    "POISON_BYTE",
    "Argument",
    "BuiltOperator",
    "CallResult",
    "CompileError",
    "Definition",
    "Each",
    "FloatArray",
    "GmRange",
    "Group",
    "IntArray",
    "Launch",
    "Placeholder",
    "Scalar",
    "Simulator",
    "SimulatorFault",
    "SparseTensor",
    "Tensor",
    "TensorList",
    "Trace",
    "Tree",
    "UbBuffer",
    "build_helper",
    "build_operator",
    "read_sources",
    "run_example",
    "unknown_includes",
]
